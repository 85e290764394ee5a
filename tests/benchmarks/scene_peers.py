"""DetourCrowd and RVO2 in the random scenes. Neither has priorities or edits."""

import ctypes
import math
import subprocess
from ctypes import c_float, c_int, c_void_p
from pathlib import Path

import numpy as np

from navcore import AgentState
from navcore.crowd.crowd import LONGEST_TICK
from tests.benchmarks.crowd_peers import rvo_options
from tests.benchmarks.recast import Settings, y_up, z_up
from tests.random_scenes import outline_of, solid_of
from tests.trips import PATIENCE, Play

FLAT_KINDS = "rooms", "maze", "gates"  # all that RVO2 can play, as it knows only walls on a plane


def compile_peers(folder):
    source, built = Path(__file__).with_name("scene_peers.cpp"), folder / "scene_peers.so"
    flags = "-O3", "-DNDEBUG", "-std=c++17", "-shared", "-fPIC", "-I/usr/include/recastnavigation"
    libraries = "-lDetourCrowd", "-lRecast", "-lDetour"
    subprocess.run(
        ["g++", *flags, source, *rvo_options(folder), "-o", built, *libraries], check=True
    )
    return built


def _load(built):
    library, array = ctypes.CDLL(str(built)), np.ctypeslib.ndpointer(flags="C")
    library.build_linked.argtypes = [array, array, c_int, array, c_int, array, c_int]
    library.start_detour.argtypes = [c_void_p, array, c_int, c_float]
    library.start_rvo.argtypes = [c_void_p, array, c_int, array, c_int, c_float]
    library.step_detour.argtypes = library.step_rvo.argtypes = [c_void_p, c_float, array]
    for call in library.build_linked, library.start_detour, library.start_rvo:
        call.restype = c_void_p
    return library


def _triangles(scene):
    """The scene as (N, 3, 3), in its own axes, so that Recast's voxels lie along its walls."""
    layout = scene.layout
    bounds = np.array([area.bounds for area, _ in layout.areas]).reshape(-1, 2)
    east, north = (
        np.arange(low - 1, high + 1.5, 0.5)
        for low, high in zip(bounds.min(axis=0), bounds.max(axis=0), strict=True)
    )
    points = east + 1j * north[:, None]
    grid = np.dstack(
        [points.real, points.imag, layout.heights(points) if layout.heights else 0 * points.real]
    )
    corners = (
        grid[:-1, :-1],
        grid[:-1, 1:],
        grid[1:, 1:],
        grid[:-1, :-1],
        grid[1:, 1:],
        grid[1:, :-1],
    )
    solids = [*layout.solids, *(solid_of(*wall) for wall in layout.walls)]
    return np.concatenate([np.stack(corners, axis=2).reshape(-1, 3, 3), *solids])


def play_peer(built, scene, rvo_horizon=None):
    """DetourCrowd's play, or with a horizon RVO2's. The navmesh is for the widest body."""
    library, layout, widest = _load(built), scene.layout, scene.radii.max()
    vertices = y_up(_triangles(scene)).reshape(-1, 3)
    links = y_up(
        np.array([[(end.real, end.imag, 0) for end in one[:2]] for one in layout.links]).reshape(
            -1, 3
        )
    )
    cell = 0.1 if layout.heights else 0.04
    settings = np.float32(Settings(cell, 0.05, widest - cell, 1.8, 0.4, 45))
    indices = np.arange(len(vertices), dtype=np.int32)
    query = library.build_linked(
        settings, vertices, len(vertices), indices, len(indices) // 3, links, len(layout.links)
    )
    ends = np.array([scene.starts, np.where(np.isnan(scene.goals), scene.starts, scene.goals)])
    plan = (ends[..., :2] @ (1, 1j) - scene.at(0)) / scene.turn
    ends = np.dstack(
        [plan.real, plan.imag, layout.heights(plan) if layout.heights else ends[..., 2]]
    )
    accelerations = 3 * scene.speeds / (2 * scene.radii / scene.speeds).clip(0.2, 2)  # as navcore's
    bodies = np.float32(np.column_stack([*y_up(ends), scene.radii, scene.speeds, accelerations]))
    if rvo_horizon is None:
        crowd, step = library.start_detour(query, bodies, len(bodies), widest), library.step_detour
    else:
        walls = np.float32(
            [np.array(outline_of(*wall).exterior.coords)[3::-1] * (1, -1) for wall in layout.walls]
        )
        crowd = library.start_rvo(query, bodies, len(bodies), walls, len(walls), rvo_horizon)
        step = library.step_rvo
    return _played(scene, ends, lambda seconds, positions: step(crowd, seconds, positions))


def _played(scene, ends, step):
    """An agent counts as arrived once it has been within half a metre of its goal."""
    tracks, arrivals, last = [ends[0]], np.full(len(scene.radii), np.inf), 0.0
    positions, ticks = np.empty((len(arrivals), 3), np.float32), math.ceil(scene.dt / LONGEST_TICK)
    while np.isinf(arrivals).any() and len(tracks) * scene.dt < last + PATIENCE:
        for _ in range(ticks):
            step(scene.dt / ticks, positions)
        tracks.append(z_up(positions))
        misses = tracks[-1] - ends[1]
        are_new = (np.hypot(*misses.T[:2]) <= 0.5) & (abs(misses[:, 2]) < 1) & np.isinf(arrivals)
        if are_new.any():
            arrivals[are_new] = last = (len(tracks) - 1) * scene.dt
    tracks = np.array(tracks)
    plan = scene.at(tracks[..., :2] @ (1, 1j))
    tracks[..., 0], tracks[..., 1] = plan.real, plan.imag
    return Play(tracks, np.full(plan.shape, AgentState.MOVING), arrivals)
