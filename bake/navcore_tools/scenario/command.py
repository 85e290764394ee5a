"""`navcore run`."""

import time
from pathlib import Path

import click

from navcore.progress import progress_bar
from navcore_bake.options import PATH, folder_option


@click.command(short_help="Run a scenario, and write its tables and report.")
@click.argument("path", metavar="SCENARIO.toml", type=PATH)
@folder_option(
    "The folder for the results. An earlier run's are replaced once the new ones are whole."
)
@click.option(
    "--set",
    "changes",
    metavar="KEY=VALUE",
    multiple=True,
    help="Change a key, as in terrain.source=valley.tif. Repeat it for several.",
)
@click.option(
    "--seed", type=click.IntRange(0, 2**63 - 1), metavar="N", help="In place of the scenario's."
)
@click.option("--threads", type=click.IntRange(1), metavar="N", help="For the agents.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def run(
    path: Path,
    folder: Path,
    changes: tuple[str, ...],
    seed: int | None,
    threads: int | None,
    as_json: bool,
) -> None:
    """Run a scenario, and write its tables, tracks, recording and report."""
    import msgspec

    import navcore
    from navcore_tools.scenario.overrides import overrides_in
    from navcore_tools.scenario.reading import read_scenario

    seeding = () if seed is None else (f"seed={seed}",)
    scenario = read_scenario(path, overrides_in((*changes, *seeding)))

    # Only now, so that a fault in the file is told at once.
    from navcore_tools.scenario.baking import bake_for
    from navcore_tools.scenario.results.assumptions import terrain_notes
    from navcore_tools.scenario.results.findings import clock, headlines
    from navcore_tools.scenario.results.folder import REPORT, drafting_run, write_results
    from navcore_tools.scenario.results.replay import MAP
    from navcore_tools.scenario.results.study import Study
    from navcore_tools.scenario.simulation import simulate

    with drafting_run(folder) as draft, progress_bar() as report:
        bake_for(scenario, draft / MAP, report)
        began = time.perf_counter()
        outcome = simulate(scenario, draft / MAP, threads, report)
        seconds = time.perf_counter() - began
        report("writing the results", 1)
        study = Study(scenario, navcore.load(draft / MAP, device="cpu"), outcome)
        write_results(draft, study)
        lines = [*terrain_notes(study)[1:], *outcome.notes, "", *headlines(study), ""]
        study.terrain.close()
    if as_json:
        for note in outcome.notes:
            click.echo(note, err=True)
        click.echo(msgspec.json.encode(outcome.figures).decode())
        return
    click.echo("\n".join(lines))
    click.echo(f"simulated {clock(outcome.times[-1])} in {seconds:.1f} s")
    click.echo(f"wrote {folder / REPORT}, with the tables, tracks and recording beside it")
