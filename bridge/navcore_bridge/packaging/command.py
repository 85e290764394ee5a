"""`navcore package`."""

from pathlib import Path

import click

from navcore.progress import progress_bar

_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("map_paths", metavar="MAP.nav...", type=_PATH, nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    type=_PATH,
    required=True,
    help="The folder to write. An earlier package there is replaced once the new one is whole.",
)
@click.option("--models", is_flag=True, help="Add ONNX Runtime, for the learned planners.")
@click.option("--cuda", is_flag=True, help="Add that and the CUDA libraries of the `cuda` extra.")
def package(map_paths: tuple[Path, ...], output: Path, models: bool, cuda: bool) -> None:
    """Write a server for these maps that runs on this platform without Python."""
    from navcore_bridge.packaging.folder import write_package

    with progress_bar() as report:
        program, notes = write_package(map_paths, output, models or cuda, cuda, report)
    for note in notes:
        click.echo(f"note: {note}", err=True)
    click.echo(f"wrote {program}")
