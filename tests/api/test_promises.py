"""The names in `unfluid.api` that users rely on. Additions are welcome; nothing here may be renamed or removed."""

import dataclasses
import inspect

import pytest

from unfluid import api

SIGNATURES = {
    "check": "(paths, *, paddle=None, select=(), ignore=(), exclude=(), jobs=1)",
    "fix": "(paths, *, write=False, verify=False, paddle=None, select=(), ignore=(), exclude=(), jobs=1, "
    "unsafe_fixes=False)",
    "migrate": "(paths, *, target='2.6', write=False, output=None, verify=False, exclude=(), jobs=1, "
    "inline_helpers=False, paddle=None, modernize=False, plain=False)",
    "verify": "(script, *, against=None, options=None, progress=None)",
}
RESULT = "files findings errors exit_code"
REWRITE = "changes written verdict left"
ATTRIBUTES = {
    "CheckResult": f"{RESULT} pinned faults_elsewhere unchecked",
    "FixResult": f"{RESULT} {REWRITE} pinned faults_elsewhere unchecked",
    "MigrateResult": f"{RESULT} {REWRITE} target source_versions uses notes total by_api by_file",
    "Finding": "path cell line column end_line end_column rule message fixable source_line chain error",
    "Step": "path cell line message source_line",
    "Use": "path cell line column api rewritten through_helper message",
    "SourcePaddle": "paddle reason files",
    "Tally": "rewritten left",
    "Change": "path before after diff patch",
    "VerifyOptions": "paddle target python entry arguments inputs steps timeout with_packages requirements accept "
    "quick no_isolation",
    "Verdict": "kind outcome summary runs measurements divergence known_reasons warnings notes unreached exit_code "
    "largest_error to_json rewritten_lines fluid_left rehearsal isolation",
}


def test_the_names():
    assert sorted(api.__all__) == dir(api) == sorted([*SIGNATURES, *ATTRIBUTES, "Outcome", "SourceError"])
    assert not hasattr(api, "Batch")


@pytest.mark.parametrize("name", SIGNATURES)
def test_signature(name):
    parameters = inspect.signature(getattr(api, name)).parameters.values()
    bare = inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters])
    assert str(bare) == SIGNATURES[name]


@pytest.mark.parametrize("name", ATTRIBUTES)
def test_attributes(name):
    kind = getattr(api, name)
    present = {*dir(kind), *(field.name for field in dataclasses.fields(kind))}
    assert set(ATTRIBUTES[name].split()) - present == set()


def test_outcomes():
    assert {outcome.name: outcome.value for outcome in api.Outcome} == {
        "PASSED": "passed",
        "FAILED": "failed",
        "COULD_NOT_VERIFY": "could not verify",
        "KNOWN_DIFFERENCE": "differs for a known reason",
    }


def test_an_error_has_its_place_and_cause(tmp_path):
    (error,) = api.check(tmp_path / "missing.py").errors
    assert isinstance(error, api.SourceError)
    assert (error.path, error.cell, error.line) == (tmp_path / "missing.py", None, None)
    assert str(error) == f"{error.path}: {error.cause}"
