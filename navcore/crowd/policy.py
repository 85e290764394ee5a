"""The Q-table's states and actions.

A state holds no metres or seconds, only a body's own radii and reaction times, so one table
serves every agent on every map.
"""

import math
from enum import IntEnum

from navcore.arrays import Floats
from navcore.crowd.sensing import Blocker
from navcore.jit import helper, inline, wide


class Action(IntEnum):
    """The manoeuvres: pass on one side, go straight on, go at half speed, or stand."""

    LEFT = 0
    RIGHT = 1
    AHEAD = 2
    SLOW = 3
    WAIT = 4


class Opening(IntEnum):
    """Which sides of a blocker are open, and which is the shorter way."""

    NEITHER = 0
    LEFT_ONLY = 1
    LEFT_BETTER = 2
    EVEN = 3
    RIGHT_BETTER = 4
    RIGHT_ONLY = 5


ACTIONS, OPENINGS, BLOCKERS = len(Action), len(Opening), len(Blocker) - 1
URGENCIES = 3  # contact within one reaction time, within three, or later
LAST_TURNS = 3  # left, right or neither
TABLE_SHAPE = (BLOCKERS, URGENCIES, OPENINGS, LAST_TURNS, ACTIONS)


@inline
def opening_of(left_cost: float, right_cost: float) -> int:
    if right_cost == math.inf:
        return Opening.NEITHER.value if left_cost == math.inf else Opening.LEFT_ONLY.value
    if left_cost == math.inf:
        return Opening.RIGHT_ONLY.value
    if abs(left_cost - right_cost) <= 0.01 * left_cost:
        return Opening.EVEN.value
    return Opening.LEFT_BETTER.value if left_cost < right_cost else Opening.RIGHT_BETTER.value


@inline
def situation_of(blocker: int, reactions_left: float, opening: int, last_action: int) -> int:
    """A state's row in the Q-table, once the table's first four axes are flattened."""
    urgency = int(reactions_left >= 1) + int(reactions_left >= 3)
    last_turn = min(wide(last_action), LAST_TURNS - 1)
    return ((wide(blocker) * URGENCIES + urgency) * OPENINGS + opening) * LAST_TURNS + last_turn


@inline
def blocker_in(situation: int) -> int:
    return situation // (URGENCIES * OPENINGS * LAST_TURNS)


@inline
def is_feasible(situation: int, action: int) -> bool:
    """Whether the Q-table may choose this action in this state."""
    opening = situation // LAST_TURNS % OPENINGS
    if action == Action.LEFT:
        return opening != Opening.NEITHER and opening != Opening.RIGHT_ONLY
    if action == Action.RIGHT:
        return opening != Opening.NEITHER and opening != Opening.LEFT_ONLY
    blocker, urgency = divmod(situation // (OPENINGS * LAST_TURNS), URGENCIES)
    stands = blocker in (Blocker.OBSTACLE.value, Blocker.RESTING.value)
    # ORCA brakes for one who rests, and a walker that is held up asks it to move.
    if stands and urgency <= (blocker == Blocker.RESTING) and opening != Opening.NEITHER:
        return False
    # To slow down clears the way at once, so it would be learnt, and nobody would ever overtake.
    if blocker == Blocker.SLOWER and opening != Opening.NEITHER:
        return action == Action.AHEAD and urgency > 0
    # To wait for what stands still, or waits in its turn, would be to wait for ever.
    return action != Action.WAIT or not (stands or blocker == Blocker.HALTED)


@helper
def best_action(table: Floats, situation: int) -> int:
    """The feasible action of most value. `table` has a row per situation."""
    best, most = Action.AHEAD.value, -math.inf
    for action in range(ACTIONS):
        if table[situation, action] > most and is_feasible(situation, action):
            best, most = action, table[situation, action]
    return best
