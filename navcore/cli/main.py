"""Finds subcommands through entry points."""

import sys
from importlib.metadata import entry_points
from typing import NoReturn

import click

from navcore import __version__
from navcore.cli.flags import apply_flag_rules
from navcore.cli.patterns import expand_file_patterns
from navcore.cli.running import run_program

_GROUP = "navcore.commands"


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(entry_points(group=_GROUP).names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for entry in entry_points(group=_GROUP, name=cmd_name):
            command: click.Command = entry.load()
            if sys.platform == "win32":
                expand_file_patterns(command)
            return command
        return None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, words = super().resolve_command(ctx, args)
        if command is not None:
            apply_flag_rules(command, words, ctx)
        return name, command, words


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="navcore")
def _navcore() -> None:
    """Navigation on real terrain: bake a DEM, plan routes, and move crowds."""


def main() -> NoReturn:
    run_program(_navcore, "navcore")
