"""`navcore bake`."""

from pathlib import Path

import click

from navcore.cli.info import describe
from navcore.cli.progress import progress_bar
from navcore_bake.learning import Training
from navcore_bake.options import training_options


@click.command()
@click.argument("source", type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    metavar="MAP.nav",
    required=True,
    type=click.Path(path_type=Path),
    help="The map to write. An older one is replaced only once the new one is whole.",
)
@click.option(
    "--profile",
    "profiles",
    metavar="NAME",
    multiple=True,
    help="length, tobler, langmuir or adult. Repeat it for several.  [default: adult]",
)
@click.option(
    "--learn",
    metavar="MODEL",
    default="auto",
    help="auto (train a heuristic if torch is installed), none, landmark-mix, mlp-cost or "
    "mlp-factor.",
)
@training_options
@click.option("--crs", metavar="CRS", help="The source's CRS, if it states none or a wrong one.")
@click.option(
    "--cell-size",
    metavar="M",
    type=float,
    help="Metres a cell: the size to resample to, or the size of an image's pixels.",
)
@click.option("--z-scale", metavar="K", type=float, help="Metres per unit of the source's heights.")
def bake(
    source: Path,
    output: Path,
    profiles: tuple[str, ...],
    learn: str,
    samples: int,
    seed: int,
    device: str,
    crs: str | None,
    cell_size: float | None,
    z_scale: float | None,
) -> None:
    """Turn a DEM, or a Moving AI .map file, into a map."""
    from navcore_bake.pipeline import bake_map
    from navcore_bake.terrain.raster import RasterOptions

    with progress_bar() as report:
        options = RasterOptions(crs, cell_size, z_scale)
        training = Training(samples, seed, device)
        baked = bake_map(source, output, profiles or ("adult",), learn, options, report, training)
    click.echo(describe(baked.manifest))
    for note in baked.notes:
        click.echo(note)
    click.echo(f"wrote {output} ({output.stat().st_size / 1e6:,.1f} MB)")
