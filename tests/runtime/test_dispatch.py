"""Planning in a world: budgets, urgencies, shared fields, links, and edits under way."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import navcore
from navcore import AgentState, Box, Circle, InputError, World
from navcore.pathfinding.batch import Batch
from tests.oracles.edits import Edited
from tests.runtime.walks import start, walk
from tests.terrain import centres, formation, ground_points, nodes_at


def steps_until_planned(world, most=500):
    """For each agent, the number of steps after which it no longer waited."""
    waits = 0
    for _ in range(most):
        waiting = world.step(0).states == AgentState.PLANNING
        waits = waits + waiting
        if not waiting.any():
            return waits
    raise AssertionError("some never got a route")


def test_ten_thousand_goals_at_once_are_spread_over_steps(tujunga300, monkeypatch):
    ends = ground_points(tujunga300, np.random.default_rng(0), 20_000).reshape(2, -1, 2)
    world, spent, advance = start(tujunga300, *ends, search_budget=100_000), [], Batch.advance

    def counted(batch, *arguments):
        before = batch.queries.expanded.sum()
        result = advance(batch, *arguments)
        spent.append(batch.queries.expanded.sum() - before)
        return result

    monkeypatch.setattr(Batch, "advance", counted)
    assert 9_800 < (world.step(0).states == AgentState.PLANNING).sum() < 10_000
    assert 0 < sum(spent) <= 100_000
    assert steps_until_planned(world).max() > 50
    assert world.searches == 10_000


def test_urgencies_say_who_goes_first_across_profiles(hilly):
    random, world = np.random.default_rng(0), World(hilly, search_budget=20_000)
    starts, goals = (hilly.random_points((0, 0), 600, seed, "adult") for seed in (1, 2))
    ids = np.concatenate([world.spawn(starts[:300], "tobler"), world.spawn(starts[300:], "adult")])
    urgencies = random.integers(-1, 2, 600)
    world.set_goals(ids, goals, urgency=urgencies)
    waits = steps_until_planned(world)
    low, middle, high = (waits[urgencies == level] for level in (-1, 0, 1))
    assert high.max() <= middle.min() < middle.max() <= low.min()


def test_an_urgent_agent_overtakes_long_searches_which_then_go_on(tujunga300):
    starts = formation(4, 5, 40, (300, 300))
    world = start(tujunga300, starts, 9000 - starts, planner="astar", search_budget=20_000)
    alone = steps_until_planned(
        start(tujunga300, starts, 9000 - starts, planner="astar", search_budget=20_000)
    )
    (urgent,), steps = world.spawn((4000, 4000)), 0
    while steps < 2 * alone.max():
        world.set_goals(urgent, (4100, 4000 + steps), urgency=1)
        states, steps = world.step(0).states, steps + 1
        assert states[-1] == AgentState.MOVING
    assert (states == AgentState.MOVING).all()


def test_agents_that_share_a_goal_share_one_exact_field(tujunga300):
    starts = centres(tujunga300, np.random.default_rng(0).choice(90_000, 600, replace=False))
    world = start(tujunga300, starts[:500], (4500, 4500))
    steps_until_planned(world)
    world.set_goals(world.spawn(starts[500:]), (4500, 4500))
    steps_until_planned(world)
    assert world.searches == 1
    least = tujunga300.cost_field((4500, 4500), direction="to").ravel()[
        nodes_at(tujunga300, starts)
    ]
    np.testing.assert_allclose(world._crowd.agents["route_cost"], least)


@pytest.mark.parametrize(("fields", "searches"), [(2, 2), (1, 4), (0, 2000)])
def test_the_cache_of_fields_is_bounded(tujunga300, monkeypatch, fields, searches):
    monkeypatch.setenv("NAVCORE_MAX_FIELD_BYTES", str(fields * 36 * 90_000 + 1))
    world = World(tujunga300)
    ids = world.spawn(formation(25, 20, 3, (4500, 4500)))
    for goal in [(600, 600), (8000, 700)] * 2:
        world.set_goals(ids, goal)
        steps_until_planned(world)
    assert world.searches == searches


def test_only_the_routes_that_an_edit_affects_are_planned_again(field):
    lanes = np.arange(100, 1000, 100)
    world = start(field, [(0, y) for y in lanes], [(1000, y) for y in lanes])
    world.step(100)
    for edit, replanned in [
        (lambda: field.block(Box((600, 300), (10, 50))), 1),
        (lambda: field.block(Box((50, 500), (10, 50))), 0),  # behind it
        (lambda: field.scale_cost(Circle((700, 700), 30), 9), 1),
        (lambda: field.scale_cost(Circle((700, 750), 4), 9), 0),
        (lambda: field.unblock(Box((600, 300), (10, 50))), None),
        (lambda: field.add_link((0, 0), (0, 1000), 900), 0),
    ]:
        before = world.searches
        edit()
        world.step(0.1)
        assert world.searches - before in ((1, 2) if replanned is None else (replanned,))
    frames = walk(world, 800, dt=1)
    assert len(frames.arrived) == 9
    assert np.abs(frames.positions[:, 2, 1] - 300).max() < 1
    assert np.abs(frames.positions[:, 6, 1] - 700).max() > 30


@settings(max_examples=10)
@given(st.integers(0, 2**31))
def test_after_any_edit_every_agent_still_has_a_best_route(hilly_path, seed):
    edited, random = Edited(navcore.load(hilly_path)), np.random.default_rng(seed)
    terrain, (starts, goals) = edited.terrain, edited.open_nodes(random, (2, 60))
    ends = centres(terrain, starts), centres(terrain, goals)
    world = start(terrain, *ends, planner="exact", search_budget=10**9)
    for _ in range(8):
        world.step(0)
        edited.edit_at_random(random, 25)
        states = world.step(0).states
        is_free = ~edited.blocked.ravel()[starts]
        least = np.array(
            [route.cost for route in terrain.routes(*ends, planner="exact", smooth=False, snap=0)]
        )
        assert ((states == AgentState.BLOCKED) == np.isinf(least))[is_free].all()
        # A search adds up arcs of single precision.
        assert (world._crowd.agents["route_cost"] <= least * (1 + 2e-7))[is_free].all()


def test_agents_wait_at_a_closed_gate_and_go_on_when_it_opens(field):
    gate = Box((500, 500), (10, 2000))
    world = start(field, formation(3, 3, 2, (450, 500)), formation(3, 3, 2, (550, 500)))
    world.step(10)
    field.block(gate)
    frames = walk(world, 60)
    assert (frames.states[-1] == AgentState.BLOCKED).all()
    field.unblock(gate)
    assert len(walk(world, 200).arrived) == 9


def test_an_agent_walks_off_ground_that_is_blocked_under_it(field):
    world = start(field, (492, 500), (600, 500))
    field.block(Box((500, 500), (50, 200)))
    frames = walk(world, 400, dt=0.5)
    assert frames.arrived == [0]
    is_inside = (np.abs(frames.positions[:, 0, :2] - 500) < (25, 100)).all(axis=1)
    assert not is_inside[is_inside.argmin() :].any()
    with pytest.raises(InputError, match="blocked"):
        world.spawn((500, 500))


def test_an_agent_caught_by_a_block_does_not_leave_through_an_older_wall(field):
    field.block(Box((500, 500), (9, 3000)))
    world = start(field, [(494, 500), (494, 600)], [(700, 500), (300, 600)])
    field.block(Box((480, 500), (32, 3000)))
    assert walk(world, 400, dt=1).states[-1].tolist() == [AgentState.BLOCKED, AgentState.ARRIVED]


@pytest.mark.parametrize("planner", ["exact", "fast"])
def test_a_long_search_ends_although_the_map_is_edited_at_every_step(tujunga300_path, planner):
    terrain, ends = navcore.load(tujunga300_path), [(0, 0), (8910, 8910)]
    world = start(terrain, *ends, planner=planner, search_budget=300)
    wall = Circle(terrain.route(*ends).points[150], 300)
    for step in range(200):
        terrain.scale_cost(Circle((8000, 100), 1), 2 + step % 2)
        if step == 4:
            terrain.block(wall)
        if world.step(0).states[0] == AgentState.MOVING:
            break
    least = terrain.route(*ends, planner="exact", smooth=False).cost
    assert world._crowd.agents["route_cost"][0] == pytest.approx(least)


def test_a_crowd_walks_on_while_its_goal_creeps_and_arrives_once(field):
    starts = formation(5, 5, 3, (100, 100))
    world, arrived = start(field, starts, starts + 100), []
    for step in range(300):
        if step <= 150:
            world.set_goals(np.arange(25), starts + 100 + 0.05 * step)
        frame = world.step(0.5)
        arrived += frame.arrived.tolist()
        assert step > 150 or frame.velocities.any(axis=1).all()
    assert sorted(arrived) == list(range(25))
    assert np.hypot(*(frame.positions[:, :2] - starts - 107.5).T).max() <= 0.5
    assert world.searches <= 5 * 25


def test_an_urgency_each_costs_little_and_rising_ones_hold_few_jobs(hilly):
    starts, goals = (hilly.random_points((0, 0), 2000, seed, "adult") for seed in (1, 2))

    def steps(urgencies):
        world = World(hilly)
        ids = [
            world.spawn(half, name)
            for half, name in zip(np.split(starts, 2), hilly.profiles, strict=True)
        ]
        world.set_goals(np.ravel(ids), goals, urgency=urgencies)
        return steps_until_planned(world).max()

    assert steps(np.random.default_rng(0).random(2000)) <= 1.5 * steps(0)
    world = World(hilly, planner="astar", search_budget=400)
    for step in range(20):
        world.set_goals(world.spawn(starts[:9]), goals[:9], urgency=step)
        world.step(0)
    assert len(world._dispatcher._jobs) <= 3
    steps_until_planned(world, 5000)


@pytest.mark.parametrize("seconds", [0, 20])
def test_agents_cross_a_link_in_the_time_that_it_costs(hilly_path, seconds):
    terrain, starts = navcore.load(hilly_path), formation(3, 2, 1.5, (370, 420))
    terrain.add_link((388, 421), (483, 418), seconds, two_way=False)
    frames = walk(start(terrain, starts, starts + (130, 0)), 600)
    assert sorted(frames.arrived) == list(range(6))
    is_crossing = frames.states == AgentState.CROSSING
    extra = is_crossing.sum(axis=0) - 10 * seconds  # Some wait a moment for room to get off.
    assert -1 <= extra.min() <= 1
    assert extra.max() <= 3
    assert np.isfinite(frames.positions).all()
    assert np.isfinite(terrain.height_at(frames.positions[~is_crossing])).all()


def test_an_agent_on_a_link_gets_off_before_it_heeds_a_new_goal_or_the_links_removal(field):
    link = field.add_link((100, 100), (900, 100), 10)
    world = start(field, [(99, 100), (80, 100)], (905, 100))
    assert world.step(2).states.tolist() == [AgentState.CROSSING, AgentState.MOVING]
    world.set_goals(0, (900, 110))
    field.remove_link(link)
    frames = walk(world, 700, dt=0.5)
    assert frames.arrived == [0, 1]
    assert AgentState.CROSSING not in frames.states[:, 1]
    assert frames.positions[-1, 0, :2] == pytest.approx((900, 110), abs=0.5)


def test_links_in_a_row_survive_the_store_of_routes_being_packed(field):
    for x in (100, 300, 500):
        field.add_link((x, 100), (x + 200, 100), 3)
    world = start(field, (95, 100), (705, 100))
    others, arrived = world.spawn(formation(5, 5, 3, (500, 800))), []
    for step in range(60):
        world.set_goals(others, formation(5, 5, 3, (100 + step, 900)))
        arrived += world.step(0.5).arrived.tolist()
    assert arrived == [0]


def test_a_paused_world_keeps_few_edits_and_still_heeds_them(field):
    world = navcore.World(field)
    ids = world.spawn((100, 500))
    world.set_goals(ids, (900, 500))
    world.step(0)
    field.block(navcore.Box((500, 500), (10, 300)))
    for _ in range(200):
        field.remove_link(field.add_link((0, 0), (50, 0), 1))
    assert len(world._dispatcher._change_queue.changes) < 260
    world.step(0)
    assert np.abs(world.routes(ids)[0][:, 1] - 500).max() > 150
