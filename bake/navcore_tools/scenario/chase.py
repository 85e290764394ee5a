"""Pursuers, who chase what they see, go to where they last saw it, and give up."""

import math
from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from navcore import AgentState
from navcore.arrays import Floats, Ints
from navcore_tools.scenario.cast import Cast
from navcore_tools.scenario.outcome import EventKind, Fate
from navcore_tools.scenario.settings import Pursuer

_HALTED = AgentState.ARRIVED, AgentState.BLOCKED
# A pursuer turns to a fugitive who is this much nearer than its own, and thinks one that another
# chases this much further off. So a band spreads out, and nobody dithers.
_PREFERENCE = 2.0


class _ChasePhase(Enum):
    WALKING = auto()  # to its goal, or to where it last saw its quarry
    LOOKING = auto()
    CHASING = auto()
    HOLDING = auto()


@dataclass
class _Chaser:
    agent: int
    task: _ChasePhase
    until: float = math.inf  # when its looking or holding ends
    quarry: int | None = None
    last_seen: Floats | None = None

    @property
    def alone(self) -> Ints:
        return np.array([self.agent])


class Chase:
    """Gives a group of pursuers their orders, once in each step of a scenario."""

    def __init__(self, cast: Cast, name: str, group: Pursuer, threads: int | None) -> None:
        self._cast, self._group, self._threads = cast, group, threads
        scenario, self._agents = cast.scenario, cast.members(name)
        self._fugitives = cast.members(*scenario.prey_of(group))
        bodies = np.array([scenario.profile_of(one).size for one in scenario.groups])
        self._radii, self._heights = bodies[cast.groups].T
        self._chasers: list[_Chaser] = []
        self._claims: Counter[int | None] = Counter()

    def act(self) -> None:
        cast = self._cast
        self._set_out(cast.depart(self._agents))
        if self._chasers:
            self._claims = Counter(chaser.quarry for chaser in self._chasers)
            for chaser, view in zip(self._chasers, self._views(), strict=True):
                self._decide(chaser, {one: view[one] for one in view if np.isnan(cast.ended[one])})
        if not cast.unfinished[self._fugitives].any():
            cast.finish(self._agents[cast.unfinished[self._agents]], Fate.FINISHED)
        self._chasers = [chaser for chaser in self._chasers if np.isnan(cast.ended[chaser.agent])]

    def _set_out(self, agents: Ints) -> None:
        """Send pursuers to their goal. Without one they are lookouts, who wait indefinitely."""
        goal = self._group.goal
        self._cast.enter(agents)
        if goal:
            self._cast.send(agents, self._cast.places[goal])
        task = _ChasePhase.WALKING if goal else _ChasePhase.LOOKING
        self._chasers += [_Chaser(agent, task) for agent in agents.tolist()]

    def _views(self) -> list[dict[int, float]]:
        """For each pursuer, the fugitives that it sees, and their distances from edge to edge."""
        cast, eyes = self._cast, np.array([chaser.agent for chaser in self._chasers])
        targets = self._fugitives[cast.present[self._fugitives]]
        here, there = cast.positions[eyes], cast.positions[targets]
        apart = cast.distances(here[:, None], there)
        rows, columns = np.nonzero(apart <= self._group.sight)
        views: list[dict[int, float]] = [{} for _ in eyes]
        if len(rows):
            seen = cast.terrain.line_of_sight(
                here[rows],
                there[columns],
                eye_height=self._group.eye_height,
                target_height=self._heights[targets[columns]],
                threads=self._threads,
            )
            rows, fugitives = rows[seen], targets[columns[seen]]
            gaps = apart[rows, columns[seen]] - self._radii[eyes[rows]] - self._radii[fugitives]
            for row, one, gap in zip(rows.tolist(), fugitives.tolist(), gaps.tolist(), strict=True):
                views[row][one] = gap
        return views

    def _decide(self, chaser: _Chaser, view: dict[int, float]) -> None:
        cast, group = self._cast, self._group
        if chaser.task == _ChasePhase.HOLDING:
            if cast.time < chaser.until:
                return
            self._stand(chaser, _ChasePhase.LOOKING, group.patience)
        if chaser.quarry is not None and chaser.quarry not in view:
            self._lose(chaser, chaser.quarry)
        nearest = min(view, key=view.__getitem__, default=None)
        endurance = math.inf if group.endurance is None else group.endurance
        if nearest is not None and view[nearest] <= group.catch_distance:
            self._take_up(chaser, nearest)
            cast.finish(np.array([nearest]), Fate.CAUGHT, chaser.agent)
            self._stand(chaser, _ChasePhase.HOLDING, group.catch_time)
        elif cast.time - cast.departed[chaser.agent] >= endurance:
            cast.finish(chaser.alone, Fate.GAVE_UP)
        elif view:
            self._take_up(chaser, self._choice(chaser, view))
        elif chaser.task == _ChasePhase.WALKING and self._has_halted(chaser):
            self._stand(chaser, _ChasePhase.LOOKING, group.patience)
        elif chaser.task == _ChasePhase.LOOKING and cast.time >= chaser.until:
            cast.finish(chaser.alone, Fate.GAVE_UP)

    def _has_halted(self, chaser: _Chaser) -> bool:
        cast, goal = self._cast, self._group.goal if chaser.last_seen is None else None
        is_there = goal is not None and cast.are_at(chaser.alone, goal)[0]
        return bool(is_there or cast.states[chaser.agent] in _HALTED)

    def _choice(self, chaser: _Chaser, view: dict[int, float]) -> int:
        def felt_distance(one: int) -> float:
            others = self._claims[one] - (one == chaser.quarry)
            return view[one] * _PREFERENCE ** (min(others, 8) - (one == chaser.quarry))

        return min(view, key=felt_distance)

    def _take_up(self, chaser: _Chaser, quarry: int) -> None:
        cast = self._cast
        if quarry != chaser.quarry:
            self._claims.update({chaser.quarry: -1, quarry: 1})
            chaser.task, chaser.quarry = _ChasePhase.CHASING, quarry
            cast.log(EventKind.SIGHTED, np.array([quarry]), chaser.agent)
            reach = self._group.catch_distance / 4  # so that it closes well within that
            cast.follow(chaser.agent, quarry, reach)
        chaser.last_seen = cast.positions[quarry].copy()

    def _lose(self, chaser: _Chaser, quarry: int) -> None:
        """Send a pursuer to where it last saw a quarry that is now hidden, safe or caught."""
        cast = self._cast
        assert chaser.last_seen is not None
        if np.isnan(cast.ended[quarry]):
            cast.log(EventKind.SIGHT_LOST, np.array([quarry]), chaser.agent, chaser.last_seen)
        self._claims[quarry] -= 1
        chaser.task, chaser.quarry = _ChasePhase.WALKING, None
        cast.send(chaser.alone, chaser.last_seen)

    def _stand(self, chaser: _Chaser, task: _ChasePhase, seconds: float) -> None:
        chaser.task, chaser.until, chaser.quarry = task, self._cast.time + seconds, None
        self._cast.world.stop(self._cast.ids[chaser.agent])
