"""What a command leaves behind."""

from pathlib import Path

import pytest

import navcore
from tests.commands import run_here


def files_in(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir() if file.is_file()}


def error_of(*arguments):
    with pytest.raises(navcore.NavError) as caught:
        run_here(*arguments)
    return str(caught.value)
