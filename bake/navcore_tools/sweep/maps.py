"""The maps that a sweep's cases need."""

import contextlib
import hashlib
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from navcore.progress import Report
from navcore.storage.drafts import scratch_folder
from navcore_bake.files import write_file
from navcore_bake.recipe import Recipe, with_paths
from navcore_bake.recipe_files import files_of
from navcore_tools.scenario.baking import bake_for, bake_key
from navcore_tools.scenario.settings import SAMPLE, Scenario
from navcore_tools.sweep.plan import Case
from navcore_tools.workers.pool import Pool
from navcore_tools.workers.tasks import Task, TaskContext


class BakedMap(NamedTuple):
    path: Path
    digest: str


def bake_maps(cases: Sequence[Case], folder: Path, pool: Pool, report: Report) -> list[BakedMap]:
    """Bake a map for each case, over any earlier one, since a source may have changed."""
    keys = [bake_key(case.scenario) for case in cases]
    wanted: dict[str, Case] = {}
    for key, case in zip(keys, cases, strict=True):
        wanted.setdefault(key, case)
    paths = {key: folder / f"{key[:16]}.nav" for key in wanted}
    tasks = ((key, _task(case.scenario, paths[key])) for key, case in wanted.items())
    baked: dict[str, BakedMap] = {}
    report("baking", 0)
    # A lone map is quickest here, where it has every core.
    for key, reply in (pool if len(wanted) > 1 else Pool()).run(tasks):
        content = wanted[key].result_of(reply)
        write_file(paths[key], content)
        baked[key] = BakedMap(paths[key], hashlib.sha256(content).hexdigest())
        report(f"baked {len(baked)} of {len(wanted)}", len(baked) / len(wanted))
    return [baked[key] for key in keys]


def _task(scenario: Scenario, path: Path) -> Task[bytes]:
    return Task(partial(_bake, scenario, str(path)), lambda: [*files_of(_sources(scenario)), path])


def _sources(scenario: Scenario) -> Recipe:
    terrain = scenario.terrain
    return Recipe(source=terrain.source, layers=terrain.layers, structures=terrain.structures)


def _bake(scenario: Scenario, earlier: str, context: TaskContext) -> bytes:
    found = with_paths(
        _sources(scenario), lambda name: name if name == SAMPLE else context.find(name)
    )
    terrain = replace(
        scenario.terrain, source=found.source, layers=found.layers, structures=found.structures
    )
    with scratch_folder() as folder:
        output = folder / "map.nav"
        with contextlib.suppress(FileNotFoundError):
            shutil.copyfile(context.find(earlier), output)
        bake_for(replace(scenario, terrain=terrain), output)
        return output.read_bytes()
