"""Runs a command as a program, and turns every expected failure into a plain line."""

import atexit
import gc
import os
import signal
import sys
from typing import NoReturn

import click

from navcore import NavError


def run_program(command: click.Command, name: str) -> NoReturn:
    # Tracing modules' objects, as they load and again at exit, takes much of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Being told to end unwinds like Ctrl-C, which removes drafts and stops child processes.
    # SIGINT is set too, since a script's background job starts with it ignored.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    words = sys.argv[1:]
    if sys.platform == "win32":
        words = [os.path.expanduser(word) for word in words]  # noqa: PTH111 - not all are paths
    try:
        sys.exit(command.main(words, name, standalone_mode=False, windows_expand_args=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        sys.exit(0)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except (NavError, OSError) as error:
        _fail(str(error), 1)
    except MemoryError:
        _fail("there is not enough memory for this", 1)
    except click.Abort:
        _fail("interrupted", 130)


def _fail(message: str, status: int) -> NoReturn:
    # A message may quote a file's name or text, which must not steer the terminal.
    line = "".join(letter if letter.isprintable() else " " for letter in message)
    click.echo(f"navcore: error: {line}", err=True)
    sys.exit(status)
