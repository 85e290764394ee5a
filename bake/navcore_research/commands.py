"""`navcore dataset`, `navcore train` and `navcore evaluate`."""

import statistics
from pathlib import Path
from typing import TYPE_CHECKING

import click

import navcore
from navcore.cli.options import device_option
from navcore.progress import progress_bar
from navcore_bake import options
from navcore_bake.learning import MLPS, PORTABLE, Training
from navcore_tools.workers.options import worker_options, workers_of

if TYPE_CHECKING:
    from navcore.internal.search import ProfileGraph


@click.command()
@options.maps_argument
@options.folder_option(
    "The dataset's folder. An unfinished one is taken up where it stopped.", "--output"
)
@options.profile_option
@click.option(
    "--share",
    metavar="SHARE",
    type=float,
    default=0.1,
    help="The share of each map's cells to sample.  [default: 0.1]",
)
@options.seed_option
@click.option("--csv", "as_csv", is_flag=True, help="Also write a CSV file for each split.")
@worker_options
def dataset(
    maps: tuple[Path, ...],
    folder: Path,
    profile: str | None,
    share: float,
    seed: int,
    as_csv: bool,
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Work out exact costs between all pairs of sample cells."""
    from navcore import checks
    from navcore_research.paper.csv_export import export_csv
    from navcore_research.paper.dataset import Dataset
    from navcore_research.paper.sampling import make_dataset, pair_count

    share, graphs = checks.number(share, "--share", 1e-9, 1), _graphs(maps, profile)
    paths = {name: path for path, name in _names(maps).items()}
    chosen = workers_of(workers, scheduler)
    with progress_bar() as report:
        index = make_dataset(graphs, folder, share, seed, report, paths, chosen)
        data = Dataset(folder)
        written = export_csv(data, report) if as_csv else []
    size = sum(table.size for table in data.tables)
    click.echo(
        f"{folder} covers {pair_count(index):,} pairs for {index.profile} ({size / 1e6:,.1f} MB)"
    )
    for path in written:
        click.echo(f"wrote {path}")


@click.command(short_help="Train an MLP for some maps, or a portable model for any.")
@options.maps_argument
@click.option(
    "--data",
    "folder",
    metavar="DIR",
    type=options.PATH,
    help="For the MLPs, from `navcore dataset`. Unfinished training is kept there, and resumed.",
)
@click.option(
    "--model", type=click.Choice([*MLPS, PORTABLE]), required=True, help="Which to train."
)
@click.option(
    "-o",
    "--output",
    metavar="FILE.onnx",
    type=options.FILE,
    help="For the portable model, the file to write.",
)
@click.option(
    "--profile", metavar="NAME", help="For the portable model.  [default: all of each map's]"
)
@options.training_options
def train(
    maps: tuple[Path, ...],
    folder: Path | None,
    model: str,
    output: Path | None,
    profile: str | None,
    samples: int,
    seed: int,
    device: str,
) -> None:
    """Train an MLP on a dataset and add it to its maps, or train a portable model for others."""
    settings = Training(samples, seed, device)
    if model == PORTABLE:
        if output is None or folder is not None:
            raise click.UsageError("--model portable needs -o FILE.onnx, and takes no --data")
        _train_portable(maps, profile, output, settings)
    elif folder is None or output is not None or profile is not None:
        raise click.UsageError(f"--model {model} needs --data, and takes neither -o nor --profile")
    else:
        _train_mlp(maps, folder, model, settings)


def _train_portable(
    maps: tuple[Path, ...], profile: str | None, output: Path, settings: Training
) -> None:
    from navcore_bake.portable.files import write_portable

    with progress_bar() as report:
        write_portable(maps, profile, output, settings, report)
    if settings.device == "cuda":
        click.echo(f"{PORTABLE} is small, so it trained on the CPU")
    click.echo(f"wrote {output}; `navcore attach` adds it to any map")


def _train_mlp(maps: tuple[Path, ...], folder: Path, model: str, settings: Training) -> None:
    from navcore_bake import attached
    from navcore_bake.attached import ground_key
    from navcore_bake.extras import require_training
    from navcore_research.paper.dataset import Dataset

    data = Dataset(folder)
    keys, profile = [entry.key for entry in data.index.maps], data.index.profile

    def id_of(path: Path) -> int:
        key = ground_key(*_graphs((path,), profile).values())
        if key not in keys:
            raise navcore.InputError(f"{path} is not one of the maps of the dataset {folder}")
        return keys.index(key)

    for path in maps:
        id_of(path)
    require_training("navcore train")
    from navcore_research.paper import stage, training

    with progress_bar() as report:
        trained = training.train(data, model, settings, report)
        parts = stage.parts_by_map(data, model, trained)
        for path in maps:  # Checked again, since it may have been baked anew meanwhile.
            attached.attach(path, profile, model, *parts[id_of(path)])
    scale = float(trained.network.scale)
    click.echo(f"{model}: {trained.samples:,} samples; the output is {scale:,.6g} times a sigmoid")
    click.echo("mean error on the test split, and that of the map's best constant factor:")
    errors = [*trained.errors, statistics.mean(trained.errors)]
    constants = [*trained.constant_errors, statistics.mean(trained.constant_errors)]
    names = [*(entry.name for entry in data.index.maps), "all"]
    for name, error, constant in zip(names, errors, constants, strict=True):
        click.echo(f"{error:8.2%}{constant:8.2%}  {name}")


@click.command()
@options.maps_argument
@options.folder_option("The folder for the tables and plots.", "--output")
@options.profile_option
@click.option(
    "--planner",
    "planners",
    metavar="NAME",
    multiple=True,
    help="Repeat it for several. Plain and weighted A* and landmarks are always run.",
)
@click.option(
    "--model",
    "models",
    metavar="NAME",
    multiple=True,
    help="Repeat it for several.  [default: all that the maps share]",
)
@click.option(
    "--paths", type=click.IntRange(1), default=200, metavar="N", help="Paths a map.  [default: 200]"
)
@click.option(
    "--ends",
    type=click.IntRange(2),
    metavar="N",
    help="Run the paths between this many cells, so that they share heuristic maps.",
)
@options.seed_option
@device_option
def evaluate(
    maps: tuple[Path, ...],
    folder: Path,
    profile: str | None,
    planners: tuple[str, ...],
    models: tuple[str, ...],
    paths: int,
    ends: int | None,
    seed: int,
    device: str,
) -> None:
    """Compare planners and models on queries that no model has seen."""
    from navcore_research.evaluation.queries import Sampling
    from navcore_research.evaluation.run import run_evaluation

    graphs = _graphs(maps, profile, device)
    with progress_bar() as report:
        text = run_evaluation(graphs, planners, models, Sampling(paths, ends, seed), folder, report)
    click.echo(text)


def _graphs(
    paths: tuple[Path, ...], profile: str | None, device: str = "cpu"
) -> "dict[str, ProfileGraph]":
    """One profile's graph from each map, by the maps' names. Terrain's is without structures."""
    from navcore.internal.maps import graphs_of
    from navcore_bake.portable.files import load_with_profile

    graphs = {}
    for path, name in _names(paths).items():
        baked = load_with_profile(path, profile, device)
        profile = profile or baked.profiles[0]  # Without one, the first map's first serves for all.
        graphs[name] = graphs_of(baked).baked(profile)
    return graphs


def _names(paths: tuple[Path, ...]) -> dict[Path, str]:
    """A name for each map: its file's stem, or its path if two stems are the same."""
    is_plain = len({path.stem for path in paths}) == len(set(paths))
    return {
        path: "".join(c if c.isprintable() else "?" for c in (path.stem if is_plain else str(path)))
        for path in paths
    }
