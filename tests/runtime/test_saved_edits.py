"""A map's edits through saving, loading, copying and resetting, whatever came before."""

import io
import zipfile
from dataclasses import astuple

import numpy as np
import pytest

import navcore
from navcore import Box, Circle, World
from tests import village
from tests.earthworks import WORKS, dig
from tests.gatehouse import write_gatehouse
from tests.levels import write_obj
from tests.terrain import hills

HOUSE, BRIDGE = village.mesh_of(village.house()), village.mesh_of(village.bridge())
CRATE = village.mesh_of(village.box((-0.7, -0.5, -0.2), (0.7, 0.5, 1.1)))


@pytest.fixture(scope="module")
def paths(bake, house_path, tmp_path_factory):
    gatehouse = write_gatehouse(tmp_path_factory.mktemp("gatehouse"))
    return {
        "terrain": bake(
            hills(60, 70, seed=4, relief=0.4, smoothness=8), ("adult", "length"), size=1
        ),
        "level": house_path,
        "quake": bake(gatehouse, ("adult", "length")),
    }


class Player:
    """Makes and undoes edits of every kind, at spots that depend only on the bake and the seed."""

    def __init__(self, map, path, seed):
        self.map, self.random, self._undo = map, np.random.default_rng(seed), []
        start = (2, 2, 0) if map.is_level else (30, 30)
        self._spots = navcore.load(path).random_points(start, 200, seed, radius=0.6)

    def spots(self, count=None):
        return self.random.choice(self._spots, count)

    def play(self, rounds):
        map, random = self.map, self.random
        for _ in range(rounds):
            mesh = CRATE if map.is_level else (HOUSE, BRIDGE, CRATE)[random.integers(3)]
            placed = map.add_structure(mesh, self.spots(), random.uniform(0, 7))
            wall = Box(self.spots(), (random.uniform(1, 4), 0.3, 2), random.uniform(0, 7))
            mud, link = Circle(self.spots(), 2), map.add_link(*self.spots(2), 3, snap=5)
            map.block(wall)
            map.scale_cost(mud, random.choice([0.5, 4]), profiles=random.choice(map.profiles))
            if map.is_level:
                mask = np.arange(len(map.nodes)) == random.integers(len(map.nodes))
            else:
                mask = np.zeros(map.shape, bool)
                mask[random.integers(50) :, random.integers(60) :][:2, :5] = True
                dig(map, random.choice(WORKS), 6, random)
            map.block(mask)
            for door in map.doors:
                map.shut_door(door)
            self._undo += [(map.remove_structure, placed), (map.remove_link, link)]
            self._undo += [(map.unblock, wall), (lambda area: map.scale_cost(area, 1), mud)]
            self._undo += [(map.unblock, mask)] * (not map.is_level)
        return self

    def undo(self, share):
        for undo, what in self._undo:
            if self.random.random() < share:
                undo(what)
        return self

    def crowd(self):
        world = World(self.map, seed=1)
        for profile, radius in zip(self.map.profiles, (0.3, 0.55), strict=True):
            spots = self.map.nearest_walkable(
                self.spots(12), np.inf, profile=profile, radius=radius
            )
            world.set_goals(world.spawn(spots, profile, radius), self.spots(12), snap=10)
        return world


def saved(world):
    world.save(file := io.BytesIO())
    return file.getvalue()


def future(world, player):
    frames = [world.step(0.4) for _ in range(15)]
    world.set_goals(frames[0].ids, player._spots[:24], snap=10)
    frames += [world.step(0.4) for _ in range(15)]
    assert np.ptp([frame.positions for frame in frames], axis=0).max() > 3
    return [array.tobytes() for frame in frames for array in astuple(frame)]


def answers(map, player):
    starts, goals = player._spots[:40], player._spots[40:80]
    return [
        (route.cost, route.points.tobytes())
        for profile in map.profiles
        for route in map.routes(starts, goals, profile, "exact", radius=0.4, snap=10)
    ] + [map.nodes.tobytes()]


@pytest.mark.parametrize(("seed", "undone"), [(0, 0), (1, 0.5), (2, 1)])
@pytest.mark.parametrize("kind", ["terrain", "level", "quake"])
def test_a_world_goes_on_alike_on_a_fresh_map_and_on_one_with_other_edits(
    paths, kind, seed, undone
):
    path = paths[kind]
    player = Player(navcore.load(path), path, seed)
    world = player.play(1).crowd()
    world.step(1)
    player.play(2).undo(undone)
    world.step(0.5)
    content = saved(world)
    expected = future(world, player), answers(player.map, player)
    Player(player.map, path, seed + 10).play(2)
    for map in navcore.load(path), player.map:
        restored = World.load(io.BytesIO(content), map)
        assert (future(restored, player), answers(map, player)) == expected


@pytest.mark.parametrize("kind", ["terrain", "level", "quake"])
def test_a_copy_keeps_its_edits_and_a_reset_leaves_none(paths, kind):
    path = paths[kind]
    original, twin = (Player(navcore.load(path), path, 3).play(2) for _ in range(2))
    copy = original.map.copy()
    if kind == "terrain":
        original.map.set_heights(original.map.heights[::-1] + 3)
    original.play(1).undo(0.7)
    assert answers(copy, twin) == answers(twin.map, twin)
    for map in copy, twin.map:  # Floors are found on the copy's own heights.
        Player(map, path, 4).play(2).map.remove_structure(0)
    assert answers(copy, twin) == answers(twin.map, twin)
    original.map.reset()
    assert answers(original.map, twin) == answers(navcore.load(path), twin)


def test_a_copy_does_not_see_later_heights_under_baked_structures(bake, tmp_path):
    house = write_obj(tmp_path / "house.obj", village.placed(village.house(), (20, 20, 0)))
    path = bake(np.zeros((40, 40)), size=1, structures=[house])
    original, fresh = navcore.load(path), navcore.load(path)
    copy = original.copy()
    original.set_heights(np.full((40, 40), 2.0))
    for map in copy, fresh:
        map.add_structure(BRIDGE, (20, 12, 0))
    np.testing.assert_array_equal(copy.nodes, fresh.nodes)
    assert copy.reachable((5, 5), (18, 19, 2.9))


def test_a_mesh_is_stored_once_and_ids_are_never_used_again(paths):
    terrain, fresh = navcore.load(paths["terrain"]), navcore.load(paths["terrain"])
    ids = [
        terrain.add_structure(navcore.Mesh(CRATE.vertices, CRATE.triangles), (x, 9, 50))
        for x in range(10, 50, 10)
    ]
    terrain.remove_structure(ids[-1])
    content = saved(World(terrain))
    assert sum("vertices" in name for name in zipfile.ZipFile(io.BytesIO(content)).namelist()) == 1
    World.load(io.BytesIO(content), fresh)
    fresh.remove_structure(ids[1])
    assert fresh.add_structure(CRATE, (9, 30, 50)) == ids[-1] + 1


def test_loading_the_edits_that_a_map_has_is_no_edit(paths):
    player = Player(navcore.load(paths["terrain"]), paths["terrain"], 5).play(2).undo(0.3)
    revision = player.map.revision
    World.load(io.BytesIO(saved(player.crowd())), player.map)
    assert player.map.revision == revision
