"""The paper's dataset: exact, split without overlap, resumable, and exportable."""

import csv
import itertools
import math
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import navcore
from navcore_research.paper import sampling
from navcore_research.paper.dataset import SPLITS, Dataset
from tests.commands import assert_fails_plainly, navcore_command, run_here
from tests.oracles import routes as oracle
from tests.terrain import centres, hills, nodes_at

STORED = Path(__file__).parents[1] / "formats"


def make(path, folder, profile="tobler", share=0.1, seed=0, report=lambda *_: None):
    sampling.make_dataset({"a": navcore.load(path)._graph(profile)}, folder, share, seed, report)
    return Dataset(folder)


def pairs_of(data, split):
    (table,), nodes = data.tables, data.samples[0]["node"]
    rows = [zip(nodes[a], nodes[b], c, strict=True) for a, b, c in table.read(table.rows_of(split))]
    return list(itertools.chain(*rows))


def files(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture(scope="module")
def islands(bake):
    heights = hills(20, 20, seed=4)
    heights[:, 14] = np.nan
    return bake(heights, ("tobler", "length"))


@pytest.mark.parametrize("profile", ["tobler", "length"])
@pytest.mark.parametrize("count", [14, 40, 41])
def test_every_joined_pair_is_there_once_with_its_exact_cost(islands, tmp_path, profile, count):
    data, heights = make(islands, tmp_path, profile, count / 400), navcore.load(islands).heights
    nodes = data.samples[0]["node"].tolist()
    fields = {node: oracle.dijkstra(heights, 10, profile, [node]) for node in nodes}
    splits = [pairs_of(data, split) for split in SPLITS]
    pairs = list(itertools.chain(*splits))
    arrange, key = (
        (itertools.combinations, sorted) if profile == "length" else (itertools.permutations, list)
    )
    assert len(set(nodes)) == count
    assert sorted(key(pair[:2]) for pair in pairs) == sorted(
        key((a, b)) for a, b in arrange(nodes, 2) if fields[a][b] < math.inf
    )
    np.testing.assert_allclose(
        [p[2] for p in pairs], [fields[a][b] for a, b, _ in pairs], rtol=1e-6
    )
    for first, second in itertools.combinations(splits, 2):
        assert {frozenset(p[:2]) for p in first}.isdisjoint(frozenset(p[:2]) for p in second)


def test_the_papers_share_and_split_take_four_bytes_a_pair(flat_path, tmp_path):
    data = make(flat_path, tmp_path, "adult")
    assert len(data.samples[0]) == 1020
    table = data.tables[0]
    sizes = np.array(
        [sum(len(c) for *_, c in table.read(table.rows_of(split))) for split in SPLITS]
    )
    np.testing.assert_allclose(sizes / (1020 * 1019), [0.7, 0.15, 0.15], atol=0.002)
    assert sum(map(len, files(tmp_path).values())) < 4.05 * sizes.sum()


def test_memory_does_not_grow_with_the_pairs(flat_path, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "_BLOCK_BYTES", 1 << 20)
    make(flat_path, tmp_path / "warm", "adult", 0.002)
    tracemalloc.start()
    try:
        data = make(flat_path, tmp_path, "adult", 0.3)
        assert len(data.draw("train", 20_000, np.random.default_rng(0)).costs) == 20_000
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < data.tables[0].size / 2


def test_an_interrupted_dataset_goes_on_to_the_same_files(islands, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "_BLOCK_BYTES", 1)
    make(islands, tmp_path / "whole")

    def interrupt(_, share):
        if share > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        make(islands, tmp_path / "parts", report=interrupt)
    with pytest.raises(navcore.InputError, match="unfinished"):
        Dataset(tmp_path / "parts")
    shares = []
    make(islands, tmp_path / "parts", report=lambda _, share: shares.append(share))
    assert shares == [0.6, 0.8]
    assert files(tmp_path / "parts") == files(tmp_path / "whole")


@pytest.mark.parametrize("name", ["0.costs", "0.samples"])
@pytest.mark.parametrize("damage", [lambda data: data[:-4], lambda data: b"\1\2\3" + data[3:]])
def test_damage_is_found_and_mended(islands, tmp_path, name, damage):
    make(islands, tmp_path)
    whole = files(tmp_path)
    (tmp_path / name).write_bytes(damage(whole[name]))
    with pytest.raises(navcore.InputError, match="damaged"):
        Dataset(tmp_path)
    make(islands, tmp_path)
    assert files(tmp_path) == whole


def test_the_csv_has_the_papers_columns(studied, tmp_path):
    output = run_here("dataset", *studied.maps, "-o", tmp_path, "--share=0.02", "--csv")
    assert f"{24 * 23 // 2 + 18 * 17 // 2} pairs" in output
    with (tmp_path / "test.csv").open() as file:
        header, *rows = csv.reader(file)
    assert ",".join(header) == "map_id,start_x,start_y,start_z,goal_x,goal_y,goal_z,cost,factor"
    assert {row[0] for row in rows} == {"0", "1"}
    for map_id, *numbers, cost, factor in np.array(rows, float)[::5]:
        terrain, ends = navcore.load(studied.maps[int(map_id)]), np.reshape(numbers, (2, 3))
        start, goal = nodes_at(terrain, ends)
        np.testing.assert_allclose(ends[:, :2], centres(terrain, [start, goal]))
        np.testing.assert_allclose(ends[:, 2], terrain.heights.ravel()[[start, goal]], rtol=1e-7)
        assert cost == pytest.approx(oracle.dijkstra(terrain.heights, 10, "length", [start])[goal])
        assert factor == pytest.approx(cost / math.dist(*ends))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--seed=1"], "holds a dataset of other"),
        (["--share=nan"], "--share must be finite"),
        (["--share=10"], "--share must be"),
        (["--profile=adult"], "has no profile 'adult'"),
        (["copy.nav"], "are the same ground"),
        (["--share=1"], "a smaller --share"),
    ],
)
def test_a_refused_dataset_touches_nothing(islands, tmp_path, options, expected):
    make(islands, tmp_path / "data")
    shutil.copy(islands, tmp_path / "copy.nav")
    before, limit = files(tmp_path / "data"), {"NAVCORE_MAX_PAIRS": "9000"}
    result = navcore_command("dataset", islands, "-o", "data", *options, cwd=tmp_path, **limit)
    assert_fails_plainly(result, expected)
    assert files(tmp_path / "data") == before


def test_version_1_opens_whole():
    data, heights = Dataset(STORED / "dataset-v1"), navcore.load(STORED / "map-v1.nav").heights
    pairs = [pair for split in SPLITS for pair in pairs_of(data, split)]
    assert len(pairs) == 14 * 13
    for start, goal, cost in pairs:
        assert cost == pytest.approx(oracle.dijkstra(heights, 10, "adult", [start])[goal])
