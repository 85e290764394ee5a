"""What is drawn lies where the map has it."""

import io
import math

import numpy as np
import pytest
import trimesh

from navcore_bridge import Client
from navcore_bridge.viewer.following import ground_of
from navcore_bridge.viewer.overlays import cost_overlay
from navcore_bridge.viewer.subject import opened
from navcore_bridge.viewer.terrain import TerrainView
from tests.bridge.servers import serving
from tests.bridge.test_sockets import eventually
from tests.gatehouse import OVER, UNDER
from tests.terrain import hills
from tests.village import box
from tests.village import mesh_of as structure_of


def mesh_of(ground, piece):
    return trimesh.load_mesh(io.BytesIO(ground.model(piece, None)), "glb", process=False)


def test_rays_and_lines_meet_the_runtimes_ground(make_map):
    terrain, random = make_map(hills(20, 30, seed=4, relief=4)), np.random.default_rng(0)
    ground, points = ground_of(terrain), random.uniform(0, (290, 190), (20, 2))
    points = np.column_stack([points, terrain.height_at(points)])
    for point in points:
        way = np.append(random.uniform(-0.4, 0.4, 2), -1)
        np.testing.assert_allclose(ground.pick(point - 500 * way, way, math.inf), point, atol=0.01)
    assert ground.pick(points[0] + (0, 0, 9), np.array([0, 0, 1.0]), math.inf) is None
    ends = ground.drape(points.reshape(-1, 2, 3))[0].reshape(-1, 3)
    assert len(ends) > 10 * len(points)
    np.testing.assert_allclose(ends[:, 2], terrain.height_at(ends), atol=1e-3)


@pytest.mark.parametrize("shape", [(1, 2), (17, 33), (3001, 4097)])
def test_tiles_cover_the_map_once_and_are_finest_near_the_eye(shape):
    ground = TerrainView(np.broadcast_to(np.float32(7), shape), 30)
    tiles, covered = ground.pieces(np.array([20, 10, 9])), np.zeros(shape, np.uint8)
    for east, north, span in tiles:
        covered[north : north + span, east : east + span] += 1
    assert (covered == 1).all()
    assert (0, 0, 16) in tiles
    assert len(tiles) < 80
    corners = np.vstack([mesh_of(ground, tile).bounds for tile in (tiles[0], tiles[-1])])
    assert corners[:, 2].max() == 7
    assert (corners[:, :2] >= -15).all()
    assert (corners[:, :2] <= np.multiply(shape[::-1], 30) - 15).all()


def test_a_cut_opens_a_level_to_the_storey_below(gatehouse_path):
    with opened(str(gatehouse_path)) as subject:
        level, above, down = subject.ground, np.add(OVER, (0, 0, 50)), np.array([0, 0, -1.0])
    np.testing.assert_allclose(level.pick(above, down, 5), OVER, atol=1e-6)
    np.testing.assert_allclose(level.pick(above, down, 2), UNDER, atol=1e-6)
    assert all(mesh_of(level, piece).bounds[1, 2] < 2.1 for piece in level.pieces(above, 2))
    np.testing.assert_allclose(level.links[:, 1].mean(axis=0), (-7, 3, 0), atol=0.3)
    np.testing.assert_allclose(level.doors[..., 0], 5, atol=0.2)


def test_each_cost_has_the_band_that_its_legend_names():
    overlay = cost_overlay("", np.array([0, 100, 101, 950, np.inf]))
    names = [overlay.legend[band][0] for band in overlay.classes]
    assert names == ["to 100", "to 100", "to 200", "to 1,000", "out of reach"]


@pytest.mark.parametrize("how", ["world", "share"])
def test_the_ground_follows_the_edits_to_a_servers_copy(flat, how):
    def under(east):
        return subject.ground.pick(np.array([east, 500, 300.0]), np.array([0, 0, -1.0]), math.inf)[
            2
        ]

    with serving(flat) as address, Client(address, share="match") as client:
        chosen = {how: client.world().watch_token if how == "world" else "match"}
        client.set_heights(np.full((3, 3), 90), 49, 49)
        with opened(address, **chosen) as subject, opened(address) as bare:
            assert (under(500), subject.map.height_at((500, 500))) == pytest.approx((90, 90))
            terrain = subject.ground.terrain
            client.add_structure(structure_of(box((470, 498, 99.5), (530, 502, 100))))
            eventually(lambda: under(500) == pytest.approx(100))
            assert subject.ground.terrain is terrain
            over, beside = (np.array([[(475, y, 100), (525, y, 100.0)]]) for y in (500, 506))
            assert [subject.ground.drape(line)[0][..., 2].min() for line in (over, beside)] == [
                100,
                90,
            ]
            client.reset()
            eventually(lambda: under(500) == pytest.approx(100) and not subject.ground.has_storeys)
            assert bare.map.revision == 0
