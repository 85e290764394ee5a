"""Does the runs that a sweep's journal lacks."""

import hashlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from navcore import InputError
from navcore.progress import Report
from navcore_bake.fingerprint import code_fingerprint
from navcore_tools.scenario.settings import Scenario
from navcore_tools.scenario.simulation import simulate
from navcore_tools.sweep import journal
from navcore_tools.sweep.journal import Figures
from navcore_tools.sweep.maps import BakedMap, bake_maps
from navcore_tools.sweep.plan import Case
from navcore_tools.workers.pool import Workers
from navcore_tools.workers.tasks import Task, TaskContext

SUMMARY, RUNS = "summary.csv", "runs.csv"


class Swept(NamedTuple):
    figures: list[list[Figures]]  # by case and seed
    recalled: int  # how many of those runs the journal had


def run_sweep(cases: Sequence[Case], folder: Path, workers: Workers, report: Report) -> Swept:
    path = folder / journal.FILE
    if not path.exists() and any((folder / name).exists() for name in (SUMMARY, RUNS)):
        raise InputError(f"{folder} has files that a sweep would replace; change --out")
    done = journal.read_journal(path)
    with workers.started(sum(len(case.seeds) for case in cases)) as pool:
        maps = bake_maps(cases, folder / "maps", pool, report)
        journal.begin_journal(path)
        keys = [_keys(case, baked) for case, baked in zip(cases, maps, strict=True)]
        recalled = sum(key in done for row in keys for key in row)
        # Seed by seed, so that a case which cannot run shows at once.
        left = {
            key: (case, case.seeds[place], baked.path)
            for place, column in enumerate(zip(*keys, strict=True))
            for key, case, baked in zip(column, cases, maps, strict=True)
            if key not in done
        }
        tasks = ((key, _task(*run)) for key, run in left.items())
        report(f"0 of {len(left):,} runs", 0)
        for count, (key, reply) in enumerate(pool.run(tasks), 1):
            case, seed, _ = left[key]
            done[key] = journal.add_run(path, key, case.result_of(reply, f"seed={seed}"))
            report(f"{count:,} of {len(left):,} runs", count / len(left))
    return Swept([[done[key] for key in row] for row in keys], recalled)


def _keys(case: Case, baked: BakedMap) -> list[str]:
    """A journal key for each seed, which hashes all that the run's figures depend on."""
    inputs = asdict(case.scenario) | {"terrain": baked.digest}
    for aside in "title", "description", "seed":
        del inputs[aside]
    digest = hashlib.sha256(msgspec.msgpack.encode([code_fingerprint(), inputs])).hexdigest()
    return [f"{digest[:32]}-{seed}" for seed in case.seeds]


def _task(case: Case, seed: int, map_path: Path) -> Task[dict[str, float]]:
    scenario = replace(case.scenario, seed=seed)
    return Task(partial(_run, scenario, str(map_path)), lambda: [map_path])


def _run(scenario: Scenario, map_path: str, context: TaskContext) -> dict[str, float]:
    return simulate(scenario, Path(context.find(map_path)), context.threads).figures
