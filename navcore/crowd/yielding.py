"""Right of way, without which solid bodies lock into arches at every corner and door.

An agent that is held up presses on its neighbours, and one with further to go steps out of its
way. That one takes on the presser's rank while it does, so room is made through a whole crush.
"""

from navcore.crowd.agents import Agents, Plans, is_walking
from navcore.crowd.neighbours import NOBODY, Snapshot
from navcore.jit import kernel
from navcore.plane import cross, dot, left_of, norm, scaled, unit

_HELD_UP = 0.3  # below this share of its wished speed
_CLOSE = 1.25  # as a share of two bodies' radii
_RANK_LOST = 1.001  # with each hand that it passes through, so that a ring cannot keep it up


@kernel
def give_way(agents: Agents, plans: Plans, snapshot: Snapshot, first: int, stop: int) -> None:
    for i in range(first, stop):
        if not is_walking(agents.states[i]):
            continue
        rank, wish = plans.remaining[i], plans.wishes[i]
        for other in snapshot.near[i]:
            if other == NOBODY:
                break
            urge, away = snapshot.urges[other], agents.positions[i] - snapshot.positions[other]
            if urge == 0 or norm(away) > _CLOSE * (agents.radii[i] + snapshot.radii[other]):
                continue
            their_rank = snapshot.ranks[other] * _RANK_LOST
            if their_rank < rank and dot(urge, unit(away)) > 0.1:
                aside = left_of(urge) if cross(urge, away) > 0 else -left_of(urge)
                rank, wish = their_rank, scaled(unit(unit(away) + aside), plans.paces[i])
        held_up = dot(agents.velocities[i], wish) < _HELD_UP * dot(wish, wish)
        agents.urges[i] = unit(wish) if held_up else 0.0j
        agents.ranks[i], plans.wishes[i] = rank, wish
