"""Runs a scenario on its map."""

import itertools
from pathlib import Path

import numpy as np

import navcore
from navcore.progress import Report
from navcore_tools.scenario.cast import Cast
from navcore_tools.scenario.chase import Chase
from navcore_tools.scenario.figures import figures_of
from navcore_tools.scenario.haulage import Haulage
from navcore_tools.scenario.obstacles import ObstacleSchedule
from navcore_tools.scenario.outcome import Outcome
from navcore_tools.scenario.places import ScenarioPlaces
from navcore_tools.scenario.settings import Carrier, Fugitive, Pursuer, Scenario, Traveller
from navcore_tools.scenario.travel import Travel


def simulate(
    scenario: Scenario,
    map_path: Path,
    threads: int | None = None,
    report: Report = lambda label, share: None,
) -> Outcome:
    """Run a scenario on its baked map. It writes nothing, and does not depend on `threads`."""
    with navcore.load(map_path, device="cpu") as terrain:
        return _simulate_on(terrain, scenario, threads, report)


def _simulate_on(
    terrain: navcore.Map, scenario: Scenario, threads: int | None, report: Report
) -> Outcome:
    places = ScenarioPlaces(scenario, terrain)
    _make_exposure_dear(scenario, terrain, places, threads)
    groups = scenario.groups.items()
    routes = {name: places.route_of(name) for name, group in groups if group.goal}
    cast = Cast(scenario, terrain, places, threads)
    obstacles = ObstacleSchedule(cast, places.given.outlines)
    hauls = [Haulage(cast, name, one) for name, one in groups if isinstance(one, Carrier)]
    # Pursuers come last, so that one who reaches safety cannot be caught in the same step.
    actors: list[ObstacleSchedule | Travel | Haulage | Chase] = [obstacles, *hauls]
    actors += [Travel(cast, name) for name in scenario.having(Traveller, Fugitive)]
    actors += [Chase(cast, name, one, threads) for name, one in groups if isinstance(one, Pursuer)]

    times: list[float] = []
    positions, states = [], []
    for step in itertools.count():
        for actor in actors:
            actor.act()
        is_over = cast.time >= scenario.end or not cast.unfinished.any()
        if is_over or step % scenario.steps_per_frame == 0:
            # An agent whose fate came since the last frame is shown once more, where it met it.
            is_shown = np.isfinite(cast.departed) & ~(cast.ended <= (times[-1] if times else -1))
            positions.append(np.where(is_shown[:, None], cast.positions, np.nan).astype(np.float32))
            times.append(cast.time)
            states.append(cast.states.copy())
            report("running", cast.time / scenario.end)
        if is_over:
            break
        cast.advance(min((step + 1) * scenario.step, scenario.end))

    agents, trips = cast.results(), [trip for haul in hauls for trip in haul.trips]
    return Outcome(
        figures=figures_of(scenario, agents, cast.events, trips, routes),
        agents=agents,
        events=cast.events,
        trips=trips,
        places={name: places.points[name] for name in scenario.places},
        routes=routes,
        outlines=obstacles.outlines,
        notes=places.notes,
        times=np.array(times),
        positions=np.array(positions),
        states=np.array(states),
    )


def _make_exposure_dear(
    scenario: Scenario, terrain: navcore.Map, places: ScenarioPlaces, threads: int | None
) -> None:
    for name, group in scenario.groups.items():
        if group.hidden_from:
            profile = scenario.profile_of(name)
            watchers = terrain.viewshed(
                [places.points[place] for place in group.hidden_from],
                target_height=profile.size[1],
                max_distance=group.exposure_range,
                threads=threads,
            )
            terrain.scale_cost(watchers > 0, group.exposure_cost, profiles=profile.name)
