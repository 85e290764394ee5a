"""Subcommands of `navcore export`."""

import click

COMMANDS: list[click.Command] = []
