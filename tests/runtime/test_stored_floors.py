"""A floorplan goes into a map and comes out the same."""

import dataclasses
import gzip

import msgspec
import numpy as np
import pytest
import shapely

from navcore import MapError, Mesh
from navcore.ground.floors import BakedLink, Floor, Floorplan, Overhang
from navcore.ground.stored import KINDS, floorplan_parts, read_floorplan, read_mesh, settings_of
from navcore.ground.voxels.settings import Agility, VoxelSettings
from navcore.storage.manifest import BodyInfo, FloorplanInfo
from navcore.storage.overlay import Overlaid

BODY = BodyInfo(0.3, 1.8, 0.4, 1.0)
SETTINGS = VoxelSettings(BODY, (BODY, BodyInfo(0.5, 2, 0.2, 0.5)), 0.1, Agility(3, 1), True)
MESH = Mesh(np.eye(3) / 3, [(0, 1, 2)])


def random_plan(seed):
    random = np.random.default_rng(seed)
    middles = shapely.multipoints(random.uniform(0, 40, (12, 2)) + 10.0**seed)
    cells = shapely.get_parts(shapely.voronoi_polygons(middles))
    holes = shapely.buffer(shapely.centroid(cells), 0.1, quad_segs=2)
    outlines = [*shapely.difference(cells[:6], holes[:6]), *cells[6:]]
    floors = [
        Floor(outline, random.normal(), complex(*random.normal(size=2)), (1.67, np.nan), 8.0)
        for outline in outlines[:8]
    ]
    links = [
        BakedLink(kind, random.normal(10.0**seed, 5, (2 + n, 3)), random.random(), 0.4, np.inf)
        for n, kind in enumerate(KINDS)
    ]
    overhangs = (Overhang(outlines[11], (True, False)),)
    return Floorplan(BODY, tuple(floors), tuple(outlines[8:11]), tuple(links), 0.5, overhangs)


@pytest.mark.parametrize("plan", [Floorplan(BODY), *map(random_plan, range(6))])
def test_a_floorplan_is_read_as_it_was_written(plan):
    info, arrays = floorplan_parts(plan, SETTINGS, MESH)
    info = msgspec.json.decode(msgspec.json.encode(info), type=FloorplanInfo)
    members = Overlaid(None, arrays)
    read = read_floorplan(members, info)
    assert (read.body, read.inset, read.feet) == (plan.body, plan.inset, plan.feet)
    assert (settings_of(info), read_mesh(members, info)) == (SETTINGS, MESH)
    for part in "floors", "overhangs", "links":
        for ours, theirs in zip(getattr(read, part), getattr(plan, part), strict=True):
            if part == "links":
                np.testing.assert_allclose(ours.way, theirs.way, rtol=0, atol=2e-6)
                np.testing.assert_array_equal(ours.way[[0, -1]], theirs.way[[0, -1]])
                ours = dataclasses.replace(ours, way=theirs.way)
            np.testing.assert_equal(vars(ours), vars(theirs))


@pytest.mark.parametrize(
    ("name", "at", "value"),
    [
        ("floorplan/corners", 6, np.nan),
        ("floorplan/rings", 2, -1),
        ("floorplan/rings", 2, 10**6),
        ("floorplan/rings", slice(0, 30), 0),
        ("floorplan/ring_sizes", 0, 2**31 - 1),
        ("floorplan/outlines", 0, 0),
        ("floorplan/floors", 1, np.inf),
        ("floorplan/floors", 3, np.nan),
        ("floorplan/floors", 4, -1),
        ("floorplan/links", 13, np.nan),
        ("floorplan/links", 15, 0),
        ("floorplan/links", 16, np.nan),
        ("floorplan/link_kinds", 0, 5),
        ("floorplan/link_kinds", 1, 1),
        ("floorplan/bends", 0, np.inf),
        ("structures/triangles", 0, 3),
    ],
)
def test_impossible_values_are_refused(name, at, value):
    info, arrays = floorplan_parts(random_plan(0), SETTINGS, MESH)
    is_float = name.split("/")[1] in ("corners", "floors", "links", "bends")
    dtype = "f4" if "bends" in name else "f8" if is_float else "i4"
    array = np.frombuffer(gzip.decompress(arrays[f"{name}.gz"]), dtype).copy()
    array[at] = value
    arrays[f"{name}.gz"] = gzip.compress(array.tobytes())
    with pytest.raises(MapError):
        (read_mesh if name.startswith("structures") else read_floorplan)(
            Overlaid(None, arrays), info
        )


@pytest.mark.parametrize("content", [b"", b"plain", gzip.compress(bytes(10**6))], ids=len)
def test_a_member_of_another_size_or_form_is_refused(content):
    info, arrays = floorplan_parts(random_plan(0), SETTINGS)
    with pytest.raises(MapError, match=r"rings\.gz is not"):
        read_floorplan(Overlaid(None, arrays | {"floorplan/rings.gz": content}), info)
