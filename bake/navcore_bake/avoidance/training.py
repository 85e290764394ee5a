"""Tabular Q-learning, on the runtime's own crowd."""

from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from navcore import Learning
from navcore.arrays import Floats, Ints
from navcore.internal.crowds import LONGEST_TICK, TABLE_SHAPE, Crowd, LearningParameters
from navcore.threads import available
from navcore_bake.avoidance.arenas import make_arenas

_ROUNDS, _TICKS, _SIDE = 12, 100, 25
_TEST_SIDE, _TEST_SEED = 8, 2**40
_SLOWEST_RATE = 0.002
_UNCERTAINTY = 2.0  # of a value that has had one update


class TrainedTable(NamedTuple):
    """A Q-table, and the record of its training."""

    table: Floats
    visits: Ints  # the updates of each entry
    curve: Floats  # (rounds + 1, 2): the updates so far, and the test's mean reward for an agent


def train(seed: int, learning: Learning) -> TrainedTable:
    """Train a table from nothing. Only the discount and the rewards of `learning` are used."""
    random, rewards = np.random.default_rng(seed), LearningParameters(*astuple(learning))
    table, visits = np.zeros(TABLE_SHAPE), np.zeros(TABLE_SHAPE, np.int64)
    curve = [(0, score(random.random(TABLE_SHAPE), rewards))]
    for exploration in np.geomspace(0.8, 0.15, _ROUNDS).tolist():
        taught = rewards._replace(rate=_SLOWEST_RATE, exploration=exploration)
        crowd = make_arenas(_SIDE, table, taught, random)
        crowd.visits = visits.ravel()
        _run(crowd)
        table = crowd.table.reshape(TABLE_SHAPE)
        curve.append((int(visits.sum()), score(_lower_bounds(table, visits), rewards)))
    return TrainedTable(_lower_bounds(table, visits), visits, np.array(curve))


def score(table: Floats, learning: LearningParameters, side: int = _TEST_SIDE) -> float:
    """An agent's mean reward in arenas that no training uses, with no random decisions."""
    frozen = learning._replace(rate=0.0, exploration=0.0)
    crowd = make_arenas(side, table, frozen, np.random.default_rng([_TEST_SEED, 1]))
    _run(crowd)
    return crowd.rewards / len(crowd.ids)


def _run(crowd: Crowd) -> None:
    crowd.update_obstacles(_TICKS * LONGEST_TICK)
    crowd.move(_TICKS * LONGEST_TICK, available())


def _lower_bounds(table: Floats, visits: Ints) -> Floats:
    """Each value less its uncertainty, so that an action seldom tried cannot win by luck."""
    return np.asarray(table - _UNCERTAINTY / np.sqrt(visits + 0.01))
