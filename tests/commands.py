"""Runs `navcore` as a user does."""

import os
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from navcore.cli.main import _navcore

NAVCORE = Path(sys.executable).with_name("navcore")


def navcore_command(*arguments, cwd=None, **environment):
    return subprocess.run(
        [NAVCORE, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=600,
        cwd=cwd,
        env=os.environ | environment,
    )


def run_here(*arguments):
    """In this process, which spares loading torch again. Returns what it printed."""
    result = CliRunner().invoke(_navcore, list(map(str, arguments)), catch_exceptions=False)
    assert (result.exit_code, result.stderr) == (0, "")
    return result.stdout


def assert_fails_plainly(result, expected):
    assert result.returncode != 0
    assert result.stdout == ""
    assert result.stderr.startswith("navcore: error: ")
    assert len(result.stderr.splitlines()) == 1
    assert expected in result.stderr


def without_torch(folder):
    """The environment of a process in which torch cannot be imported."""
    (folder / "sitecustomize.py").write_text("import sys\nsys.modules['torch'] = None\n")
    return {"PYTHONPATH": str(folder)}
