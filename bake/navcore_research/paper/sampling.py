"""Makes a dataset, or goes on with one that was interrupted."""

import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec
import numpy as np

from navcore import InputError, LimitError, limits
from navcore.arrays import Ints
from navcore.internal.search import ProfileGraph, coordinates
from navcore.progress import Report
from navcore.storage.drafts import drafting
from navcore.threads import available
from navcore_bake.attached import ground_key
from navcore_bake.files import write_file
from navcore_bake.messages import reworded
from navcore_research.paper import dataset
from navcore_research.paper.blocks import block_task
from navcore_research.paper.dataset import CostTable, Index, Sampled
from navcore_tools.workers.pool import Workers
from navcore_tools.workers.tasks import Task

SHARE = 0.1
# A block, which is one task and one save, has at most this many bytes and cells of fields.
_BLOCK_BYTES, _BLOCK_CELLS = 32 << 20, 400_000_000
_LEAST_BLOCK, _MOST_PROCESSES = 8, 8
_CELLS_WORTH_A_PROCESS = 600_000_000  # about five seconds' work, against a second to start one
_BY_DEFAULT = Workers()


def make_dataset(
    graphs: Mapping[str, ProfileGraph],
    folder: Path,
    share: float,
    seed: int,
    report: Report,
    paths: Mapping[str, Path] | None = None,
    workers: Workers = _BY_DEFAULT,
) -> Index:
    """Make or resume a dataset from one profile's `graphs`, which are keyed by their maps' names.

    Other processes can help only if the maps are files, whose `paths` have the same keys.
    """
    index = _resumed(_plan(graphs, share, seed), folder)
    tables = [CostTable(folder, index, n) for n in range(len(graphs))]
    with workers.started(_processes_for(index, graphs) if paths else 1) as pool:
        folder.mkdir(parents=True, exist_ok=True)
        needed = sum(table.size for table in tables if not table.costs_path.exists())
        check_room(folder, needed, "the dataset")
        _save(index, folder)
        tasks = _tasks(index, folder, graphs, paths if paths and pool.backend else {})
        for (map_id, samples), reply in pool.run(tasks, in_order=True):
            table, entry = tables[map_id], index.maps[map_id]
            report(f"costs on {entry.name}", (map_id + entry.done / entry.samples) / len(tables))
            _add_costs(table, samples, reply.result())
            entry.done = samples.stop
            entry.checksum = table.checksum() if entry.done == entry.samples else 0
            _save(index, folder)
    return index


def check_room(folder: Path, size: int, what: str) -> None:
    if size > shutil.disk_usage(folder).free:
        raise InputError(f"{what} needs {size / 1e9:.1f} GB, more than is free in {folder}")


def pair_count(index: Index) -> int:
    ordered = sum(entry.samples * (entry.samples - 1) for entry in index.maps)
    return ordered // 2 if index.symmetric else ordered


def _plan(graphs: Mapping[str, ProfileGraph], share: float, seed: int) -> Index:
    maps: list[Sampled] = []
    for name, graph in graphs.items():
        ground, key = int((graph.reach.components >= 0).sum()), ground_key(graph)
        if ground < dataset.LEAST_SAMPLES:
            raise InputError(f"{name} has under {dataset.LEAST_SAMPLES} cells of ground to sample")
        for twin in (entry for entry in maps if entry.key == key):
            raise InputError(f"{twin.name} and {name} are the same ground; give only one")
        # On a map of mostly sea, cells must be left over to evaluate on.
        samples = max(
            round(min(share * graph.node_count, max(share, 0.5) * ground)), dataset.LEAST_SAMPLES
        )
        maps.append(Sampled(name, key, samples))
    profile = next(iter(graphs.values())).profile
    symmetric = profile.minimise == "distance" and profile.cost_params.is_reversible
    index = Index(dataset.FORMAT, dataset.VERSION, profile.name, symmetric, seed, maps)
    with reworded(lambda message: f"{message}, and a smaller --share gives fewer", LimitError):
        limits.PAIRS.check(pair_count(index))
    return index


def _resumed(planned: Index, folder: Path) -> Index:
    if not (folder / dataset.INDEX).exists():
        names = "*.costs", "*.samples", *(f"{split}.csv" for split in dataset.SPLITS)
        if any(any(folder.glob(name)) for name in names):
            raise InputError(f"{folder} has files that a dataset would replace; change -o")
        return planned
    found = dataset.read_index(folder)
    old, new = (
        (index.profile, index.seed, [(entry.key, entry.samples) for entry in index.maps])
        for index in (found, planned)
    )
    if old != new:
        raise InputError(
            f"{folder} holds a dataset of other maps, or in another order, or with another "
            "--profile, --share or --seed; change -o"
        )
    return found


def _processes_for(index: Index, graphs: Mapping[str, ProfileGraph]) -> int:
    """How many processes to use: one, with threads, unless there is work enough for one a core."""
    pairs = zip(index.maps, graphs.values(), strict=True)
    cells = sum((entry.samples - entry.done) * graph.node_count for entry, graph in pairs)
    count = min(available(), _MOST_PROCESSES)
    return count if cells >= count * _CELLS_WORTH_A_PROCESS else 1


def _tasks(
    index: Index, folder: Path, graphs: Mapping[str, ProfileGraph], paths: Mapping[str, Path]
) -> Iterator[tuple[tuple[int, range], Task[bytes]]]:
    """The blocks that are left, by map and samples. A map's files are begun as its turn comes."""
    for map_id, (name, graph) in enumerate(graphs.items()):
        table = CostTable(folder, index, map_id)
        entry, ground = table.entry, np.flatnonzero(graph.reach.components >= 0)
        random = np.random.default_rng([index.seed, map_id])
        nodes = random.choice(ground, entry.samples, replace=False)
        if not _can_go_on(table):
            entry.done = 0
            _save(index, folder)
            _begin(table, graph, nodes, map_id)
        most = min(_BLOCK_BYTES * entry.samples // table.size, _BLOCK_CELLS // graph.node_count)
        size = max(most, _LEAST_BLOCK)
        for start in range(entry.done, entry.samples, size):
            samples = range(start, min(start + size, entry.samples))
            yield (map_id, samples), block_task(table, graph, paths.get(name), nodes, samples)


def _can_go_on(table: CostTable) -> bool:
    if table.entry.done >= table.entry.samples:
        return dataset.is_whole(table)
    if not (table.entry.done and table.samples_path.exists() and table.costs_path.exists()):
        return False
    return table.costs_path.stat().st_size == table.size


def _begin(table: CostTable, graph: ProfileGraph, nodes: Ints, map_id: int) -> None:
    samples = np.empty(len(nodes), dataset.SAMPLE)
    samples["node"], samples["features"] = nodes, coordinates(graph.points_of(nodes), map_id)
    write_file(table.samples_path, samples.tobytes())
    with drafting(table.costs_path) as file:
        file.truncate(table.size)


def _add_costs(table: CostTable, samples: range, block: bytes) -> None:
    with table.costs_path.open("r+b", buffering=0) as file:
        for line, costs in enumerate(np.frombuffer(block, "<f4").reshape(-1, len(samples))):
            file.seek(4 * (line * table.entry.samples + samples.start))
            if file.write(costs.data) != costs.nbytes:
                raise InputError(f"cannot write {table.costs_path}: the disk is full")
        os.fsync(file.fileno())


def _save(index: Index, folder: Path) -> None:
    write_file(folder / dataset.INDEX, msgspec.json.format(msgspec.json.encode(index)))
