"""`navcore bake`."""

from pathlib import Path

import click

import navcore
from navcore.cli.progress import progress_bar
from navcore_bake.learning import Training
from navcore_bake.options import training_options
from navcore_bake.summary import describe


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
@click.option(
    "--reward",
    "rewards",
    metavar="NAME=WEIGHT",
    multiple=True,
    help="For the Q-table: collision, delay, deviation, rejoin or clear. Repeat it for several.",
)
@click.option(
    "--q-plot",
    metavar="FILE.png",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Draw the Q-table's learning curve and policy.",
)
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
    rewards: tuple[str, ...],
    q_plot: Path | None,
) -> None:
    """Turn a DEM, or a Moving AI .map file, into a map."""
    from navcore_bake.pipeline import bake_map
    from navcore_bake.terrain.raster import RasterOptions

    learning = _learning_with(rewards)
    if q_plot is not None and q_plot.suffix.lower() != ".png":
        raise navcore.InputError(f"--q-plot must name a .png file, not {q_plot}")
    with progress_bar() as report:
        options = RasterOptions(crs, cell_size, z_scale)
        training = Training(samples, seed, device)
        baked = bake_map(
            source, output, profiles or ("adult",), learn, options, report, training, learning
        )
    click.echo(describe(baked.manifest))
    for note in baked.notes:
        click.echo(note)
    click.echo(f"wrote {output} ({output.stat().st_size / 1e6:,.1f} MB)")
    if q_plot is not None:
        from navcore_bake.avoidance.picture import draw_avoidance

        draw_avoidance(output, q_plot)
        click.echo(f"wrote {q_plot}")


def _learning_with(rewards: tuple[str, ...]) -> "navcore.Learning":
    from navcore import checks
    from navcore.crowd.learning import REWARDS

    weights = {}
    for name, _, weight in (reward.partition("=") for reward in rewards):
        try:
            weights[checks.choice(name.strip().lower(), REWARDS, "reward")] = float(weight)
        except navcore.NavError:
            raise
        except ValueError:
            raise navcore.InputError(
                f"--reward {name[:40]} needs a number, as in {name[:40]}=2.5"
            ) from None
    return navcore.Learning(**weights)
