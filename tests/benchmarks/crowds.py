"""Crowds beside their peers: python -m tests.benchmarks.crowds [PART ...]

The sides of a ratio take turns, a few steps at a time, since a shared machine's speed drifts.
"""

import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from scipy import stats

import navcore
from navcore.crowd.policy import TABLE_SHAPE
from navcore.crowd.q_tables import save_table
from navcore_bake.pipeline import bake_map
from tests import real_crowds, scenes, village
from tests.benchmarks.crowd_peers import DetourCrowd, Rvo
from tests.benchmarks.films import film
from tests.real_crowds import Floor, corridor_speed, weidmann
from tests.terrain import formation, hills, write_dem
from tests.trials import KINDS, run_trials

RANDOM = np.random.default_rng()


def baked(folder, heights, size):
    dem, path = write_dem(folder / "dem.tif", heights, size), folder / f"{RANDOM.random()}.nav"
    bake_map(dem, path, ("game",), "none")
    return navcore.load(path)


def open_ground(count):
    """0.25 agents a square metre, each bound for a random point among them."""
    side = round(count**0.5)
    starts = formation(side, side, 2.0, (0, 0)) + RANDOM.uniform(-0.55, 0.55, (side**2, 2))
    return scenes.Scene(RANDOM.permutation(starts), RANDOM.uniform(-side, side, starts.shape))


def stepper(terrain, scene, threads=1):
    world, middle = (
        navcore.World(terrain, threads=threads),
        terrain.shape[0] / 2 * terrain.cell_size,
    )
    ids = world.spawn(scene.starts + middle, None, scenes.RADIUS, scenes.SPEED)
    world.set_goals(ids, scene.goals + middle)
    while navcore.AgentState.PLANNING in world.step(0).states:
        pass
    return lambda: world.step(scenes.DT)


def in_turns(*steps, turns=20):
    """The median milliseconds of each one's step, after two seconds of walking."""
    times = np.zeros((turns + 4, len(steps), 5))
    for place in np.ndindex(times.shape):
        began = time.perf_counter()
        steps[place[1]]()
        times[place] = time.perf_counter() - began
    return 1000 * np.median(times[4:], axis=(0, 2))


def speed(folder):
    flat, rolling = (baked(folder, hills(101, 101, 0, relief), 10.0) for relief in (0, 2))
    scene, vast = open_ground(10_000), open_ground(100_000)
    peers = Rvo(folder).start(scene), DetourCrowd(folder).start(scene)
    ours = stepper(flat, scene), stepper(rolling, scene), stepper(flat, scene, 2)
    one, hilly, two, rvo, detour = in_turns(*ours, *peers)
    print(f"10,000: {one:.2f} ms; RVO2 {rvo:.1f} ms, {rvo / one:.2f}x; ", end="")
    print(f"DetourCrowd {detour:.1f} ms, {detour / one:.1f}x")
    print(f"on hills: {hilly:.2f} ms, {rvo / hilly:.2f}x and {detour / hilly:.1f}x")
    print(f"two threads: {two:.2f} ms, {one / two:.2f}x")
    tracemalloc.start()
    step = stepper(flat, vast)
    step()
    held, peak = np.divide(tracemalloc.get_traced_memory(), len(vast.starts))
    tracemalloc.stop()
    one, many = in_turns(stepper(flat, scene), step)
    print(f"{len(vast.starts):,}: {many:.1f} ms, {many / one:.1f}x {one:.2f} ms")
    print(f"bytes an agent: {held:.0f}, and {peak:.0f} at the peak")


def idle(folder):
    flat, scene = baked(folder, np.zeros((101, 101)), 10.0), open_ground(5_050)
    steps = []
    for count, moving in (50, 50), (5_041, 50), (5_041, 5_041):
        world = navcore.World(flat, threads=1)
        ids = world.spawn(scene.starts[:count] + 500, None, scenes.RADIUS, scenes.SPEED)
        world.set_goals(ids[:moving], scene.goals[:moving] + 500)
        steps.append(lambda world=world: world.step(scenes.DT))
    print("50 alone, among 4,991 idle, and all moving:", in_turns(*steps).round(3), "ms")


def _settled(terrain, starts, goals):
    world = navcore.World(terrain, threads=1)
    world.set_goals(world.spawn(starts, snap=9), goals, snap=9)
    while navcore.AgentState.PLANNING in world.step(0).states:
        pass
    return world


def _milliseconds(call, *arguments):
    began = time.process_time()
    call(*arguments)
    return 1000 * (time.process_time() - began)


def walls(_):
    """Ticks of 10,000 agents on 1 m terrain with things on it, and the steps after edits."""
    bare = navcore.Map.from_heights(np.zeros((300, 300)), 1.0, ["game"])
    town, rubble, house = bare.copy(), bare.copy(), village.mesh_of(village.house())
    for (x, y), angle in village.plots(144):
        town.add_structure(house, at=(150 + x, 150 + y, 0), angle=angle)
    for spot in RANDOM.uniform(50, 250, (1000, 2)):
        rubble.block(navcore.Box(spot, RANDOM.uniform(0.3, 3, 2), RANDOM.uniform(0, 3)))
    starts, goals = (points + 150 for points in open_ground(10_000)[:2])
    maps = {"bare": bare, "144 houses": town, "1,000 blocks": rubble}
    worlds = [_settled(terrain, starts, goals) for terrain in maps.values()]
    ticks = in_turns(*(lambda world=world: world.step(scenes.DT) for world in worlds))
    edits = {
        "a block": lambda m: m.block(navcore.Box(RANDOM.uniform(70, 230, 2), (5, 0.5), 1)),
        "a house": lambda m: m.add_structure(house, at=(*RANDOM.uniform(70, 230, 2), 0)),
        "a pit": lambda m: m.set_heights(np.full((4, 4), -2.0), *RANDOM.integers(70, 230, 2)),
    }
    for (name, terrain), world, tick in zip(maps.items(), worlds, ticks, strict=True):
        print(f"{name}: {tick:.1f} ms a tick; the step after", end="")
        for what, edit in edits.items():
            times = []
            for _ in range(5):
                edit(terrain)
                times.append(_milliseconds(world.step, scenes.DT))
            print(f" {what} {np.median(times):.0f} ms,", end="")
        print(flush=True)


def obstacles(_):
    """Replacing an obstacle and stepping, as 100 agents walk among ever more at one density."""
    for count in 1_000, 10_000, 100_000:
        side = 20 * count**0.5
        terrain = navcore.Map.from_heights(np.zeros((int(side / 10) + 2,) * 2), 10.0)
        world, spots = navcore.World(terrain, threads=1), RANDOM.uniform(0, side, (count, 2))
        ids = [world.add_obstacle(navcore.Box(spot, (5, 2), spot[0])) for spot in spots]
        starts, goals = side / 2 + RANDOM.uniform(-150, 150, (2, 100, 2))
        world.set_goals(world.spawn(starts), goals)
        first, changes, steps = _milliseconds(world.step, 0), [], []
        world.step(5)
        for obstacle, spot in zip(ids[:500], spots, strict=False):
            shape = navcore.Box(spot[::-1], (5, 2))
            changes.append(_milliseconds(world.remove_obstacle, obstacle))
            changes[-1] += _milliseconds(world.add_obstacle, shape)
            steps.append(_milliseconds(world.step, scenes.DT))
        print(f"{count:,}: {np.mean(changes):.3f} ms to remove and add; ", end="")
        print(f"a step {np.mean(steps):.2f} ms, at most {max(steps):.0f}; the first {first:.0f} ms")


def standard(folder):
    flat, rvo = baked(folder, np.zeros((101, 101)), 10.0), Rvo(folder)
    for name in scenes.SCENES:
        runs = {"navcore": [], "RVO2, 2 s": [], "RVO2, 5 s": []}
        for seed in RANDOM.integers(2**31, size=5).tolist():
            scene = scenes.jittered(name, seed)
            runs["navcore"].append(scenes.play_navcore(flat, scene, seed=seed))
            for horizon in 2, 5:
                runs[f"RVO2, {horizon} s"].append(rvo.play(scene, horizon, name == "door"))
        for who, five in runs.items():
            lasts = np.array([run.arrivals.max() for run in five])
            overlaps, jerks = np.mean([(run.overlaps, run.jerks) for run in five], axis=0)
            print(f"{name}, {who}: {lasts.mean():.0f} s {lasts.round()}, ", end="")
            print(f"{overlaps:.5f} overlaps, {jerks:.2f} jerks a minute", flush=True)


def people(_):
    for density in 0.5, 1, 2, 3:
        floors = {width: Floor(RANDOM.uniform(0, 6), seed=width) for width in (2, 4, 10)}
        speeds = [corridor_speed(floor, density, width)[1] for width, floor in floors.items()]
        print(f"{density} a square metre: {np.round(speeds, 2)}; Weidmann {weidmann(density):.2f}")
    print(f"RiMEA 1: {real_crowds.rimea_1(Floor(RANDOM.uniform(0, 6))):.1f} s")
    flows = [real_crowds.imo_4(Floor(RANDOM.uniform(0, 6), seed=seed)) for seed in range(5)]
    print(f"IMO 4: {np.round(flows, 2)} a second")
    four, two = (real_crowds.rimea_9(Floor(RANDOM.uniform(0, 6)), sides) for sides in (2, 1))
    print(f"RiMEA 9: {four:.0f} s and {two:.0f} s, {two / four:.2f}x")


def trials(folder, count=2_000):
    flat, seed = baked(folder, np.zeros((201, 201)), 100.0), int(RANDOM.integers(2**31))
    cases = {name: {"avoidance": name} for name in ("q", "hybrid", "orca")}
    for number in range(5):
        save_table(path := folder / f"random-{number}", RANDOM.random(TABLE_SHAPE))
        cases[f"q, random table {number}"] = {"avoidance": "q", "q_table": path}
    for name, options in cases.items():
        outcomes = run_trials(flat, count, seed, **options)
        is_past, delays = np.isfinite(outcomes.delays), outcomes.delays
        low, high = stats.binomtest(is_past.sum(), count).proportion_ci(method="wilson")
        print(f"{name}: {is_past.mean():.1%} ({low:.1%} to {high:.1%}) got past, ", end="")
        print(f"{delays[is_past].mean():.2f} ± {1.96 * stats.sem(delays[is_past]):.2f} s late,")
        shares = (f"{kind} {is_past[outcomes.kinds == kind].mean():.0%}" for kind in KINDS)
        print(f"  {outcomes.searches} searches;", ", ".join(shares), flush=True)


def films(folder):
    """Writes an animation of each scene to the present folder."""
    flat = baked(folder, np.zeros((101, 101)), 10.0)
    for name in scenes.SCENES:
        scene = scenes.jittered(name, 0)
        film(scene, scenes.play_navcore(flat, scene), f"{name}.gif")


if __name__ == "__main__":
    every = speed, idle, walls, obstacles, standard, people, trials, films
    parts = {part.__name__: part for part in every}
    with tempfile.TemporaryDirectory() as scratch:
        for chosen in sys.argv[1:] or list(parts)[:-1]:
            parts[chosen](Path(scratch))
