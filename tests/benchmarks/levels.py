"""navcore beside Recast and Detour on levels: `python -m tests.benchmarks.levels LEVEL...`

A level is OBJ, glTF or a Quake map, whose visible faces both sides get. A village is always added.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from navcore_bake import bake
from tests import village
from tests.benchmarks.navmesh import PERSON, PLAYER, read_level
from tests.benchmarks.recast import DEMO, Navmesh, agreement, surface_points
from tests.levels import write_obj

PAIRS, ROUNDS = 4000, 9


def timed(work):
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def flat_length(points):
    """Detour's paths have a height only at their corners, so both are measured from above."""
    return np.hypot(*np.diff(points[:, :2], axis=0).T).sum()


def compare_routes(level, navmesh, starts, goals):
    ours, theirs = [], []
    for _ in range(ROUNDS):
        seconds, routes = timed(lambda: level.routes(starts, goals, threads=1))
        answers = navmesh.routes(starts, goals)
        ours.append(seconds / len(starts)), theirs.append(answers.seconds.mean())
    found = np.array([route.status == "found" for route in routes])
    both = np.flatnonzero(found & answers.reached)
    lengths = np.array(
        [(flat_length(routes[k].points), flat_length(answers.paths[k])) for k in both]
    )
    ratios, (mine, detours) = np.divide(*lengths[lengths[:, 1] > 1].T), np.median([ours, theirs], 1)
    print(
        f"    {np.mean(found == answers.reached):.2%} agree, and both join {len(both):,}; "
        f"length {ratios.mean():.4f} of Detour's; "
        f"{1e6 * mine:.1f} µs a query against {1e6 * detours:.1f}: {mine / detours:.2f}"
    )
    return both


def compare(source, folder):
    mesh, path = read_level(source), folder / f"{source.stem}.nav"
    theirs = {".bsp": PLAYER}.get(source.suffix, PERSON if source.stem == "village" else DEMO)
    body = {"radius": theirs.radius, "height": theirs.height, "step": theirs.climb}
    faces = write_obj(folder / "faces.obj", mesh.vertices[mesh.triangles])
    level = bake(faces, path, learn="none", steepest_floor=theirs.slope, max_drop=0.0, **body)
    navmesh = Navmesh(mesh.vertices, mesh.triangles, folder, theirs)
    print(source.name)
    anywhere = surface_points(mesh, 2 * PAIRS, np.random.default_rng(0))
    agreed, _ = agreement(level, navmesh, anywhere)
    print(f"  points anywhere on the triangles: {agreed:.2%} agree")
    points = navmesh.random_points(2 * PAIRS)
    has_floor = np.isfinite(level.nearest_walkable(points, 2.0)[:, 0]).reshape(-1, 2).all(axis=1)
    starts, goals = points[::2][has_floor], points[1::2][has_floor]
    print(f"  points on Recast's mesh ({has_floor.mean():.2%} of pairs have a floor in navcore):")
    both = compare_routes(level, navmesh, starts, goals)
    print("  only the pairs that both join:")
    compare_routes(level, navmesh, starts[both], goals[both])
    alone, _ = timed(lambda: [level.route(starts[k], goals[k]) for k in both])
    print(f"    with a call for each: {1e6 * alone / len(both):.0f} µs")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        own = write_obj(Path(scratch) / "village.obj", village.village())
        for source in *map(Path, sys.argv[1:]), own:
            compare(source, Path(scratch))
