"""The flags that set `LevelOptions`. Each reaches the command under its field's name."""

from collections.abc import Callable

import click

_NUMBERS = (
    ("--scale", "M", "Metres in one unit of a level.  [default: 1; Quake: 1/32]"),
    ("--radius", "M", "The body's radius on a level.  [default: 0.3; Quake: 0.5]"),
    ("--height", "M", "The body's height.  [default: 1.8; Quake: 1.75]"),
    ("--step", "M", "The highest step that it walks over.  [default: 0.4; Quake: 0.5625]"),
    ("--steepest-floor", "DEGREES", "Steeper is a wall.  [default: 45; Quake: 45.6]"),
    ("--max-drop", "M", "The deepest drop; 0 for none.  [default: 2; Quake: 32]"),
    ("--max-jump", "M", "How high it jumps; 0 for no jumps.  [default: 0; Quake: 1.42]"),
)


def level_options(command: Callable[..., None]) -> Callable[..., None]:
    axes = click.Choice(["y", "z"], case_sensitive=False)
    options = [
        click.option("--level", metavar="NAME", help="Which map in a .pak."),
        click.option("--up", type=axes, help="A level's up axis.  [default: y; Quake: z]"),
        *(click.option(name, type=float, metavar=unit, help=text) for name, unit, text in _NUMBERS),
        click.option(
            "--keep-hidden",
            is_flag=True,
            default=None,
            help="Keep floor that a mesh's winding puts inside a solid.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command
