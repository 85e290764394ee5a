"""`navcore attach`."""

from pathlib import Path

import click

from navcore.progress import progress_bar
from navcore_bake.learning import PORTABLE
from navcore_bake.options import PATH


@click.command()
@click.argument("path", metavar="MAP.nav", type=PATH)
@click.argument("file", metavar="FILE.onnx", type=PATH)
@click.option("--profile", metavar="NAME", help="A baked profile.  [default: all]")
def attach(path: Path, file: Path, profile: str | None) -> None:
    """Add a portable model, which was trained on other maps, to a map."""
    from navcore_bake.portable.files import attach_portable

    with progress_bar() as report:
        fitted = attach_portable(path, file, profile, report)
    for name, info in fitted.items():
        click.echo(
            f"{name}: model {PORTABLE}: {info.error:.1%} mean error, weight {info.weight:g}, "
            f"blend weight {info.blend_weight:g}"
            + ("" if info.blend_weight else ", since the landmarks alone do better")
        )
