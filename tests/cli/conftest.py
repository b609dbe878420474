import pytest
from typer.testing import CliRunner

from geogrid.cli import app


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run the command in an empty folder, and check its exit code."""
    monkeypatch.chdir(tmp_path)

    def invoke(*words, code=0, stdin=None):
        outcome = CliRunner().invoke(app, [*map(str, words)], input=stdin, catch_exceptions=False)
        assert outcome.exit_code == code, outcome.stderr
        return outcome

    return invoke
