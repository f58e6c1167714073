"""Repairs that change what a running model learns are made only on request."""

from dataclasses import replace

from ..findings import Finding
from .rules import RULES


def needs_consent(finding: Finding) -> bool:
    return finding.fixable and RULES[finding.rule].is_unsafe


def without_consent(finding: Finding) -> Finding:
    if not needs_consent(finding):
        return finding
    advice = "`fix --unsafe-fixes` repairs it, which changes what the model learns"
    return replace(finding, fixable=False, message=f"{finding.message}. {advice}")
