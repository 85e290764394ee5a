"""Height edits over the socket, and the heights and meshes that show them."""

import io

import numpy as np
import pytest
import trimesh

import navcore
from navcore import InputError
from navcore_bridge import Client
from navcore_bridge.scenery import triangles_in
from navcore_bridge.service import Service
from navcore_bridge.terrain_mesh import triangulate
from tests.bridge.test_client import assert_same
from tests.bridge.test_copies import Raw
from tests.terrain import hills


def window(*numbers):
    return np.array(numbers, "<i8").tobytes()


def test_edits_give_what_they_give_in_process(client, hilly_path):
    random, local = np.random.default_rng(0), navcore.load(hilly_path)
    for _ in range(4):
        row, col, rows, columns = random.integers((0, 0, 1, 1), (60, 80, 20, 20))
        patch = np.ma.masked_less(random.uniform(40, 60, (rows, columns)), 42)
        for map in client, local:
            map.set_heights(np.asfortranarray(patch.filled(np.nan)) if row % 2 else patch, row, col)
        np.testing.assert_array_equal(client.heights, local.heights, strict=True)
        assert_same(*(map.route((3, 3), (985, 785), partial=True) for map in (client, local)))


@pytest.mark.parametrize(
    "arguments",
    [
        ([[1, 2]], 0, 99),
        ([[1]], -1),
        ([1, 2],),
        ([[np.inf]],),
        ([[1e300]],),
        ([["deep"]],),
        (np.zeros((0, 3)),),
        (np.full((80, 100), np.nan),),
    ],
)
def test_a_bad_patch_is_refused_in_the_maps_words_and_changes_nothing(client, hilly, arguments):
    messages = []
    for map in client, hilly:
        with pytest.raises(InputError) as refusal:
            map.set_heights(*arguments)
        messages.append(str(refusal.value))
    assert (messages[0], client.revision) == (messages[1], 0)


@pytest.mark.parametrize(
    "fields",
    [
        {"op": "set_heights", "patch": bytes(12), "columns": 2},
        {"op": "set_heights", "patch": bytes(12), "columns": 0},
        {"op": "set_heights", "patch": b"", "columns": 2**64 - 1},
        {"op": "heights", "window": window(0, 0, 1)},
        {"op": "heights", "window": window(100, 0, 2, 1)},
        {"op": "mesh", "window": window(0, -1, 2, 2)},
        {"op": "mesh", "window": window(2**62, 0, 2**62, 2)},
        {"op": "mesh", "parts": ["sky"]},
    ],
)
def test_a_misshapen_request_is_refused(flat, fields):
    assert Raw(Service({"valley": flat}))(**fields)["status"] == "bad_input"


def test_heights_are_fetched_again_only_once_anyone_has_changed_them(address):
    with Client(address, share="dig") as reader, Client(address, share="dig") as digger:
        first = reader.heights
        digger.block(navcore.Circle((50, 50), 9))
        assert reader.heights is first
        digger.set_heights([[7, 8]], 2, 3)
        assert reader.heights[2, 3:5].tolist() == [7, 8] != first[2, 3:5].tolist()
        digger.reset()
        np.testing.assert_array_equal(reader.heights, first)


def area_from_above(mesh):
    sides = np.diff(mesh.vertices[mesh.faces], axis=1)
    return np.cross(sides[:, 0], sides[:, 1])[:, 2] / 2


def test_the_mesh_is_the_edited_ground(hilly):
    ask, patch = Raw(Service({"valley": hilly})), hills(6, 9, seed=5).astype("<f4")
    patch[2, 3:5] = np.nan
    baked = triangles_in(ask("mesh")["glb"])
    ask("set_heights", patch=patch.tobytes(), columns=9, row=33, col=55)  # on the lake's shore
    (local := hilly.copy()).set_heights(patch, 33, 55)
    mesh = triangles_in(ask("mesh")["glb"])
    gain = np.isfinite(local.heights).sum() - np.isfinite(hilly.heights).sum()
    assert area_from_above(mesh).sum() == area_from_above(baked).sum() + 100 * gain
    assert area_from_above(mesh).min() > 0
    heights = local.height_at(mesh.vertices)  # Some of those on a hole's edge are NaN.
    assert np.nanmax(abs(heights - mesh.vertices[:, 2])) < 1e-3
    assert np.isfinite(local.height_at(mesh.vertices[mesh.faces].mean(axis=1))).all()

    part = ask("mesh", parts=["terrain"], window=window(10, 20, 3, 5))["glb"]
    assert triangles_in(part).vertices[:, :2].min(axis=0).tolist() == [200, 670]
    assert area_from_above(triangles_in(part)).sum() == 20 * 40
    assert ask("mesh", window=window(31, 41, 3, 3))["glb"] == b""
    heights = np.frombuffer(ask("heights", window=window(33, 55, 6, 9))["heights"], "<f4")
    np.testing.assert_array_equal(heights, patch.ravel())


def test_the_meshs_normals_are_the_grounds(flat):
    ask = Raw(Service({"valley": flat}))
    rows, columns = np.indices((101, 101), "<f4")
    ask("set_heights", patch=(2 * columns + 5 * rows).tobytes(), columns=101)
    mesh = trimesh.load_mesh(io.BytesIO(ask("mesh", window=window(0, 90, 9, 11))["glb"]), "glb")
    east_up_south = np.array([-0.2, 1, -0.5])
    assert abs(mesh.vertex_normals - east_up_south / np.linalg.norm(east_up_south)).max() < 1e-5


def test_a_large_map_is_fine_at_an_edit_and_its_windows_meet(monkeypatch):
    def along_column_20(columns):
        vertices = triangulate(now, baked, (slice(0, 40), columns), 1).vertices
        line = vertices[vertices[:, 0] == 20][::-1]
        return len(vertices), np.interp(np.arange(40), line[:, 1], line[:, 2]), vertices[:, 2].min()

    monkeypatch.setattr("navcore_bridge.terrain_mesh._MOST_VERTICES", 100)
    baked = hills(40, 40, seed=3).astype(np.float32)
    now = baked.copy()
    now[9, 6], now[25, 19:22] = -500, -400
    west, east = along_column_20(slice(0, 21)), along_column_20(slice(20, 40))
    np.testing.assert_allclose(west[1], east[1], atol=1e-4)
    assert (west[2], west[1][39 - 25]) == (-500, -400)
    assert west[0] < 40 * 21 / 4
