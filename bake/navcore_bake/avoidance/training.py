"""Tabular Q-learning, on the runtime's own crowd."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Ints
from navcore.crowd.agents import Agents, AgentState, Plans
from navcore.crowd.crowd import LONGEST_TICK, Crowd
from navcore.crowd.neighbours import NOBODY, Snapshot
from navcore.crowd.policy import ACTIONS, TABLE_SHAPE, best_action
from navcore.crowd.sensing import Blocker
from navcore.jit import kernel
from navcore_bake.avoidance.arenas import make_arenas


class Rewards(NamedTuple):
    """The weights of the reward's terms."""

    collision: float = 8.0  # a second in contact with another agent or held by an obstacle
    delay: float = 1.0  # a second lost against walking freely
    deviation: float = 0.01  # a metre from the route, for a second
    rejoin: float = 0.2
    clear: float = 0.2  # also on rejoining, if nothing was touched on the way


_REWARDS = Rewards()
_ROUNDS, _TICKS, _SIDE = 10, 90, 24
_DISCOUNT = 0.8  # for each decision
_SLOWEST_LEARNING = 0.002
_DOUBT = 2.0
_UNDECIDED = -1


def train(seed: int) -> tuple[Floats, int]:
    """A table of TABLE_SHAPE, and the number of updates that made it."""
    random = np.random.default_rng(seed)
    table = np.zeros(TABLE_SHAPE).reshape(-1, ACTIONS)
    visits = np.zeros(table.shape, np.int64)
    for exploration in np.geomspace(0.8, 0.15, _ROUNDS):
        crowd = make_arenas(_SIDE, table, random)
        crowd.exploration = float(exploration)
        _play(crowd, visits, _REWARDS)
        table = crowd.table
    # An action that was seldom tried must not win by luck.
    table -= _DOUBT / np.sqrt(visits + 0.01)
    return table.reshape(TABLE_SHAPE), int(visits.sum())


def _play(crowd: Crowd, visits: Ints, rewards: Rewards) -> None:
    agents, count = crowd.agents, len(crowd.agents.ids)
    choices = np.full(count, _UNDECIDED)  # as places in the flattened table
    earned, touched = np.zeros(count), np.zeros(count, np.bool_)
    before: Plans | None = None
    for _ in range(_TICKS):
        plans, snapshot = crowd.tick(LONGEST_TICK)
        # A tick's plans describe the scene as it began, which is the outcome of the tick before.
        contact = _in_contact(agents, plans, snapshot)
        if before is not None:
            gained = (before.remaining - plans.remaining) / agents.speeds
            earned -= rewards.delay * np.clip(LONGEST_TICK - gained, 0, 3)
        earned -= LONGEST_TICK * (rewards.collision * contact + rewards.deviation * plans.offsets)
        touched |= contact
        over = (agents.states != AgentState.AVOIDING) & ~plans.decided
        rejoined = over & np.isin(agents.states, (AgentState.MOVING, AgentState.ARRIVED))
        earned += rejoined * (rewards.rejoin + rewards.clear * ~touched)
        ended = np.flatnonzero((over | plans.decided) & (choices != _UNDECIDED))
        following = np.where(over, _UNDECIDED, agents.situations)
        _update(crowd.table, visits, choices[ended], earned[ended], following[ended])
        choices[plans.decided] = (agents.situations * ACTIONS + agents.actions)[plans.decided]
        choices[over], touched[over], earned[over | plans.decided] = _UNDECIDED, False, 0
        before = plans


def _in_contact(agents: Agents, plans: Plans, snapshot: Snapshot) -> Bools:
    nearest = snapshot.near[:, 0]
    positions = np.empty_like(agents.positions)
    positions[snapshot.rows] = snapshot.positions
    gaps = np.abs(snapshot.positions[nearest] - positions) - snapshot.radii[nearest] - agents.radii
    pushing = (agents.sides == 0) & (plans.blockers == Blocker.OBSTACLE)
    held = pushing & (np.abs(agents.velocities) < 0.5 * plans.paces)
    return np.asarray(((nearest != NOBODY) & (gaps < 0)) | held)


@kernel
def _update(table: Floats, visits: Ints, choices: Ints, rewards: Floats, following: Ints) -> None:
    """Q(s, a) += rate * (reward + discount * max Q(s', a') - Q(s, a)), for each finished action."""
    for k in range(len(choices)):
        situation, action = divmod(choices[k], ACTIONS)
        target = rewards[k]
        if following[k] != _UNDECIDED:
            target += _DISCOUNT * table[following[k], best_action(table, following[k])]
        visits[situation, action] += 1
        rate = max(visits[situation, action] ** -0.8, _SLOWEST_LEARNING)
        table[situation, action] += rate * (target - table[situation, action])
