import pytest


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """Each test runs at the top of an empty repository."""
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path
