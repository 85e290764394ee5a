"""Plays a random scene, and judges each trip in it."""

from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial.distance import pdist

import navcore
from navcore import AgentState, Cause
from tests.random_scenes import outline_of

PATIENCE = 150.0  # seconds with no arrival, after which a scene ends
_BERTH = 0.08  # m to spare, without which a gap beside one who holds its ground counts as shut
_RESTING = AgentState.IDLE, AgentState.ARRIVED


class Play(NamedTuple):
    """What happened in a scene."""

    tracks: np.ndarray  # (steps, agents, 3), from the start
    states: np.ndarray  # (steps, agents)
    arrivals: np.ndarray  # seconds; infinite for one that never arrived
    reasons: list = ()


class Trips(NamedTuple):
    """For each agent that had a goal."""

    agents: np.ndarray
    are_possible: np.ndarray
    have_arrived: np.ndarray  # at their own goals
    have_stayed: np.ndarray  # and are there in the end, whomever they made way for
    are_explained: np.ndarray  # blocked or stopped short, for a reason that is true
    delays: np.ndarray  # seconds
    ratios: np.ndarray  # of its time to its free time
    fair_ratios: np.ndarray  # leaving aside the time for which others needed its passages


def play(scene, profile="game", **options):
    terrain = scene.new_map(profile)
    world = navcore.World(terrain, scene.seed, **({"threads": 1} | options))
    for wall in scene.walls if scene.material == "obstacles" else ():
        world.add_obstacle(wall)
    columns = 2 if scene.layout.heights else 3
    ids = world.spawn(
        scene.starts[:, :columns], None, scene.radii, scene.speeds, priority=scene.priorities
    )
    walkers = ids[np.isfinite(scene.goals[:, 0])]
    world.set_goals(walkers, scene.goals[walkers, :columns])
    frames, arrivals, edits = [world.step(0)], np.full(len(ids), np.inf), list(scene.edits)
    arrivals[frames[0].arrived], now, last = 0.0, 0.0, 0.0
    while edits or (now < last + PATIENCE and not _is_over(frames, scene.dt)):
        if edits and edits[0].time <= now:
            edit, last = edits.pop(0), now
            (terrain.block if edit.shuts else terrain.unblock)(edit.shape)
        frames.append(frame := world.step(scene.dt))
        now += scene.dt
        if len(frame.arrived):
            assert np.isinf(arrivals[frame.arrived]).all(), "an agent arrives only once"
            arrivals[frame.arrived] = last = now
    tracks, states = zip(*((frame.positions, frame.states) for frame in frames), strict=True)
    return Play(np.array(tracks), np.array(states), arrivals, world.reasons(ids))


def _is_over(frames, dt):
    """Whether all have stood for a while, at rest or else blocked."""
    now = frames[-1]
    if now.velocities.any() or not np.isin(now.states, (*_RESTING, AgentState.BLOCKED)).all():
        return False
    steps = round((70 if AgentState.BLOCKED in now.states else 3) / dt)
    return len(frames) > steps and np.array_equal(frames[-steps].positions, now.positions)


def deepest_overlap(scene, played):
    """In metres, between bodies on one storey and not on links."""
    reaches, deepest = pdist(scene.radii[:, None], lambda a, b: a[0] + b[0]), 0.0
    one, other = np.triu_indices(len(scene.radii), 1)
    for points, states in zip(played.tracks, played.states, strict=True):
        depths = reaches - pdist(points[:, :2])
        for pair in np.flatnonzero(depths > deepest):
            both = [one[pair], other[pair]]
            if np.ptp(points[both, 2]) < 1 and AgentState.CROSSING not in states[both]:
                deepest = max(deepest, depths[pair])
    return deepest


def _routes(scene, terrain, agents, starts):
    columns, routes = 2 if scene.layout.heights else 3, {}
    for radius in np.unique(scene.radii[agents]):
        own = agents[scene.radii[agents] == radius]
        found = terrain.routes(starts[own, :columns], scene.goals[own, :columns], radius=radius)
        routes |= zip(own, found, strict=True)
    return [routes[agent] for agent in agents]


def _free_times(scene, terrain, agents):
    """Alone, by the best route there is, and with the half metre of arrival taken off."""
    times = []
    for route, speed in zip(
        _routes(scene, terrain, agents, scene.starts), scene.speeds[agents], strict=True
    ):
        on_links = 2.0 * len(route.links)
        metres = (route.time - on_links) * 3.5 - 0.5
        times.append(on_links + max(metres / speed, 0) + scene.dt + 0.1)
    return np.array(times)


def _forced_waits(scene, played, agents):
    """For how long the passages that each agent went through were needed by others.

    That is counted from when it could have been there, and as if each of them went at full speed.
    """
    own = (played.tracks[..., :2] @ (1, 1j) - scene.at(0)) / scene.turn
    times, waits = np.arange(len(own)) * scene.dt, np.zeros(own.shape, bool)
    for start, end, width in scene.layout.passages:
        local = (own - start) * abs(end - start) / (end - start)
        is_past = local.real > abs(end - start) / 2
        steps, who = np.nonzero(
            (is_past[1:] != is_past[:-1]) & (abs(local.imag[1:]) < width + abs(end - start) / 2)
        )
        steps = {
            agent: step
            for step, agent in zip(steps, who, strict=True)
            if is_past[0, agent] != is_past[-1, agent]
        }
        spans = (abs(end - start) + 4 * scene.radii) / scene.speeds / 2
        needed = {agent: abs(times - times[step]) <= spans[agent] for agent, step in steps.items()}
        for agent, step in steps.items():
            earliest = abs(own[0, agent] - (start + end) / 2) / scene.speeds[agent] - spans[agent]
            others = np.any(
                [np.zeros(len(times), bool)] + [one for key, one in needed.items() if key != agent],
                axis=0,
            )
            waits[:, agent] |= others & (times >= earliest) & (times <= times[step])
    return waits[:, agents].sum(axis=0) * scene.dt


def judge(scene, played):
    agents, ends = np.flatnonzero(np.isfinite(scene.goals[:, 0])), played.tracks[-1]
    terrain = scene.new_map()
    for wall in scene.walls if scene.material == "obstacles" else ():
        terrain.block(wall)
    free = _free_times(scene, terrain, agents)
    if scene.edits:
        terrain.block(scene.edits[0].shape)
        free = np.fmax(free, np.nan_to_num(_free_times(scene, terrain, agents), posinf=np.nan))
        free += scene.edits[-1].time * ~np.isfinite(_free_times(scene, terrain, agents))
        if not scene.edits[-1].shuts:
            terrain.unblock(scene.edits[0].shape)
    are_possible = _are_found(scene, terrain, agents, ends)
    if len(scene.edits) == 1:
        # The door may have been shut on it, or on its goal.
        are_possible &= np.minimum(_to_leaf(scene, ends), _to_leaf(scene, scene.goals))[agents] > 0
    causes = Cause.CROWD if are_possible.all() else _causes(scene, agents, ends, are_possible)
    holders = (scene.priorities > 0) & np.isin(played.states[-1], (*_RESTING, AgentState.BLOCKED))
    for point, radius in zip(ends[holders], scene.radii[holders], strict=True):
        terrain.block(navcore.Circle(point[:2], radius + _BERTH))
    are_lowly = scene.priorities[agents] == 0
    are_possible[are_lowly] &= _are_found(scene, terrain, agents[are_lowly], ends)
    steps = np.nan_to_num(played.arrivals / scene.dt, posinf=0).round().astype(int)
    then = played.tracks[steps, np.arange(len(steps))]
    have_arrived = (np.isfinite(played.arrivals) & _are_at_goals(scene, then))[agents]
    have_stayed = (_are_at_goals(scene, ends) & (played.states[-1] == AgentState.ARRIVED))[agents]
    have_arrived |= have_stayed
    times = played.arrivals[agents]
    fair = np.maximum(times - _forced_waits(scene, played, agents), np.minimum(times, free))
    reasons = [played.reasons[agent] if played.reasons else None for agent in agents]
    are_explained = np.array([bool(one) and one.cause for one in reasons]) == causes
    outcomes = are_possible | have_arrived, have_arrived, have_stayed, are_explained
    return Trips(agents, *outcomes, times - free, times / free, fair / free)


def _are_at_goals(scene, points):
    """A shut door moves a goal beside it, to give the body room."""
    shifts = (scene.radii - _to_leaf(scene, scene.goals)).clip(0)
    misses = np.linalg.norm((points - scene.goals)[:, :2], axis=1)
    is_level = scene.layout.heights is not None or abs(points - scene.goals)[:, 2] < 1
    return (misses <= 0.51 + shifts) & is_level


def _to_leaf(scene, points):
    if not scene.edits:
        return np.full(len(points), np.inf)
    leaf = scene.edits[0].shape
    outline = outline_of(complex(*leaf.centre), *leaf.size, np.exp(1j * leaf.angle))
    return shapely.distance(outline, shapely.points(np.nan_to_num(points[:, :2])))


def _causes(scene, agents, ends, have_ways):
    """What must stop each agent, if anything does. Only others stop those who have a way."""
    terrain = scene.new_map()
    if len(scene.edits) == 1:
        terrain.block(scene.edits[0].shape)
    has_way = scene.material == "obstacles" and _are_found(scene, terrain, agents, ends)
    is_covered = (len(scene.edits) == 1) & (_to_leaf(scene, scene.goals)[agents] == 0)
    cases = have_ways, is_covered, has_way | np.zeros(len(agents), bool)
    return np.select(cases, (Cause.CROWD, Cause.GOAL_BLOCKED, Cause.OBSTACLE), Cause.NO_ROUTE)


def _are_found(scene, terrain, agents, starts):
    routes = _routes(scene, terrain, agents, starts)
    misses = [
        np.linalg.norm(route.points[-1, :2] - scene.goals[agent, :2])
        if route.status == "found"
        else np.inf
        for agent, route in zip(agents, routes, strict=True)
    ]
    return np.array(misses) < 0.5
