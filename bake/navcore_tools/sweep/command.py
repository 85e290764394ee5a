"""`navcore sweep`."""

from pathlib import Path

import click

from navcore.progress import progress_bar
from navcore_bake.options import PATH, folder_option
from navcore_tools.workers.options import worker_options, workers_of


@click.command(short_help="Run a scenario over parameters and seeds.")
@click.argument("path", metavar="SCENARIO.toml", type=PATH)
@folder_option("The folder for the tables. Runs that it already holds are not repeated.")
@click.option(
    "--vary",
    "varied",
    metavar="KEY=VALUE,...",
    multiple=True,
    help="As in groups.raiders.sight=400,800. Repeat it for every combination of several keys.",
)
@click.option(
    "--set",
    "fixed",
    metavar="KEY=VALUE",
    multiple=True,
    help="Change a key for all the runs. Repeat it for several.",
)
@click.option(
    "--seeds",
    type=click.IntRange(1),
    default=10,
    metavar="N",
    help="Runs of each combination, with seeds that count up from the scenario's.  [default: 10]",
)
@click.option(
    "--confidence",
    type=float,
    default=0.95,
    metavar="SHARE",
    help="The confidence level of the intervals.  [default: 0.95]",
)
@click.option("--json", "as_json", is_flag=True, help="Print both tables as JSON.")
@worker_options
def sweep(
    path: Path,
    folder: Path,
    varied: tuple[str, ...],
    fixed: tuple[str, ...],
    seeds: int,
    confidence: float,
    as_json: bool,
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Run a scenario over parameters and seeds, for a table with confidence intervals."""
    import msgspec

    from navcore import checks
    from navcore_tools.sweep import tables
    from navcore_tools.sweep.plan import plan_sweep
    from navcore_tools.sweep.running import RUNS, SUMMARY, run_sweep

    confidence = checks.number(confidence, "--confidence", 0.5, 0.999999)
    chosen, cases = workers_of(workers, scheduler), plan_sweep(path, varied, fixed, seeds)
    with progress_bar() as report:
        figures, recalled = run_sweep(cases, folder, chosen, report)
    runs, summary = tables.run_rows(cases, figures), tables.summary_rows(cases, figures, confidence)
    tables.write_rows(folder / RUNS, runs)
    tables.write_rows(folder / SUMMARY, summary)
    if as_json:
        both = {"summary": tables.for_json(summary), "runs": tables.for_json(runs)}
        click.echo(msgspec.json.encode(both).decode())
        return
    click.echo(tables.as_text(summary))
    click.echo(
        f"{100 * confidence:g}% intervals; runs: {len(runs):,}, of which done before: {recalled:,}"
    )
    click.echo(f"wrote {folder / SUMMARY} and {folder / RUNS}")
