"""An original that trains on several devices is run on as many, so that a migration to fewer shows."""

import pytest

from kit.verifying import FIXTURES, verify_edited_migration
from unfluid.api import Outcome

pytestmark = pytest.mark.paddle

STARTED = (FIXTURES / "field" / "data_parallel_started_loader_a.py").read_text(encoding="utf-8")


def test_migration_that_takes_a_batch_for_each_device_passes(tmp_path):
    verdict = verify_edited_migration(tmp_path, STARTED)
    assert verdict.outcome is Outcome.PASSED, verdict


def test_migration_that_makes_a_step_of_each_batch_does_not(tmp_path):
    verdict = verify_edited_migration(tmp_path, STARTED, edits={"exe.run(train,": "exe.run(train._program,"})
    assert verdict.outcome is Outcome.FAILED, verdict


def test_a_program_can_count_its_devices_while_it_is_verified(tmp_path):
    verdict = verify_edited_migration(tmp_path, STARTED, "print('devices', len(train._places))\n")
    assert verdict.outcome is Outcome.PASSED, verdict
    assert not verdict.warnings
