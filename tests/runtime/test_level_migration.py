"""Levels of version 1 become floorplans."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from navcore import MapError
from navcore.ground.migration import _leaves, is_old_level, migrated_level, old_nodes
from navcore.ground.old_squares import Squares
from navcore.ground.stored import KINDS, read_floorplan, read_sites
from navcore.storage.archive import Archive
from navcore.storage.manifest import BodyInfo
from tests import levels
from tests.runtime.test_storage import as_npy, repack

STORED = Path(__file__).parents[1] / "formats/level-v1.nav"


@pytest.fixture(scope="module")
def old():
    with np.load(STORED) as members:
        return dict(members)


def opened(path):
    members, manifest = migrated_level(Archive(path))
    return members, manifest, read_floorplan(members, manifest.floorplan)


def test_the_floors_are_the_squares_and_join_as_they_did(old):
    _, manifest, plan = opened(STORED)
    assert is_old_level(Archive(STORED).manifest)
    assert not is_old_level(manifest)
    assert (manifest.terrain, manifest.cell_size, manifest.level.scale) == (None, 0.5, 1 / 32)
    assert (plan.inset, levels.area_of(plan)) == (0.5, pytest.approx(517 * 0.25, rel=0.002))
    points = old_nodes(Archive(STORED))
    np.testing.assert_array_equal(points[:, :2], old["level/cells"] * 0.5 + (-7.25, -3.25))
    floors = np.array([levels.floor_at(plan, point, 0.4) for point in points], int)
    tails, ways = np.nonzero(old["level/neighbours"][:, ::2] >= 0)
    pairs = zip(floors[tails], floors[old["level/neighbours"][tails, 2 * ways]], strict=True)
    joins = {(one, other) for one, other in pairs if one != other}
    assert {(one, other) for one, other, _ in levels.steps_of(plan)} == joins


def test_links_keep_their_ids_and_doors_their_boxes(old):
    _, manifest, plan = opened(STORED)
    points = old_nodes(Archive(STORED))
    rows = zip(plan.links, old["level/links"], old["level/link_seconds"], strict=True)
    for link, (start, end, kind), seconds in rows:
        assert (link.kind, link.seconds) == (KINDS[kind], seconds)
        np.testing.assert_array_equal(link.way[[0, -1]], points[[start, end]])
    bends = np.concatenate([link.way[1:-1] for link in plan.links])
    np.testing.assert_allclose(bends, old["level/bends"], atol=1e-6)
    assert [link.radius - 0.5 for link in plan.links] == old["level/link_room"][:, 0].tolist()
    assert manifest.level.doors["gate"].leaves == (((4.875, 1, 0), (5.125, 4, 2.75)),)
    assert manifest.level.marks == [("info_player_deathmatch", (-6.005, 0.995, 0))]


def test_each_site_is_where_its_landmark_costs_nothing(old):
    members, manifest, _ = opened(STORED)
    points, table = old_nodes(Archive(STORED)), old["graph/adult/landmarks"][0]
    nodes = [
        np.abs(points - site).sum(1).argmin() for site in read_sites(members, *manifest.profiles)
    ]
    assert table[nodes, range(32)].tolist() == [0, 65_535] * 16


def test_cover_stays_with_its_squares(tmp_path, old):
    points, manifest = old_nodes(Archive(STORED)), json.loads(old["manifest.json"])
    slowing = np.select([points[:, 0] < -5, points[:, 2] == 3], [1.5, np.nan], 1)
    weights = np.where(points[:, 1] > 2, 8, 1)
    manifest["cover"] = {"weighted": True, "notes": []}
    manifest["stages"]["cover"] = {"key": "", "members": ["cover/slowing.npy", "cover/weights.npy"]}
    path = repack(STORED, tmp_path / "a.nav", {"manifest.json": json.dumps(manifest)})
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("cover/slowing.npy", as_npy(np.float32(slowing[None, None])))
        archive.writestr("cover/weights.npy", as_npy(np.float32(weights[None])))
    plan = opened(path)[2]
    floors = [plan.floors[levels.floor_at(plan, point, 0.4)] for point in points]
    np.testing.assert_equal([floor.slowing[0] for floor in floors], slowing)
    assert [floor.weight for floor in floors] == weights.tolist()


def test_leaves_far_apart_leave_the_floor_between_them_open():
    """A corridor along x, across which two leaves of one name stand."""
    cells = np.argwhere(np.ones((80, 6), bool))
    numbers = np.pad(np.arange(len(cells)).reshape(80, 6), 1, constant_values=-1)
    sides = [numbers[2:, 1:-1], numbers[1:-1, 2:], numbers[:-2, 1:-1], numbers[1:-1, :-2]]
    points = np.column_stack([cells * 0.25 + (0.125, 0.625), np.zeros(len(cells))])
    squares = Squares(0.25, cells, points, 0 * points[:, :2], np.reshape(sides, (4, -1)).T)
    is_own = np.abs(points[:, :1] - (3.125, 15.125)).min(axis=1) < 0.625
    box = np.array([(3, 0, 0), (15.25, 2.5, 1.75)])
    leaves = _leaves(box, is_own, squares, BodyInfo(0.5, 1.75, 0.5, 1))
    np.testing.assert_allclose(leaves, [[(x, 0, 0), (x + 0.25, 2.5, 1.75)] for x in (3, 15)])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("level/cells", 2**31 - 1),
        ("level/neighbours", 517),
        ("level/neighbours", 3),
        ("level/links", -1),
        ("level/link_bends", 99),
        ("level/link_seconds", np.nan),
        ("level/doors", 517),
        ("terrain/heights", np.nan),
    ],
)
def test_damage_is_refused(tmp_path, old, name, value):
    damaged = old[name].copy()
    damaged.flat[0] = value
    with pytest.raises(MapError, match="damaged"):
        opened(repack(STORED, tmp_path / "a.nav", {f"{name}.npy": as_npy(damaged)}))
