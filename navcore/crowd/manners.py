"""Three habits that keep a dense crowd fluid. Without them solid bodies lock into arches.

Walkers press back on those who come too close, which keeps a little slack in any crush. They bear
right for oncoming walkers, as do those behind them, which sorts opposed streams into lanes. And in
a crush that has stopped they ease off by turns, which lets an arch fall apart.
"""

from navcore.crowd.agents import Agents, Plans, chance, is_walking
from navcore.crowd.neighbours import NOBODY, Snapshot
from navcore.crowd.sensing import LEFT
from navcore.crowd.steering import Tick
from navcore.jit import kernel
from navcore.plane import dot, left_of, norm, scaled, unit

# Distances are shares of two bodies' radii, and strengths are shares of the walker's pace.
_PERSONAL_SPACE, _PRESSURE = 1.4, 1.35
_SWERVE_DISTANCE, _SWERVE = 4.5, 1.3
_IMITATION = 0.85  # how much of the swerve of the walker in front is copied
_STOPPED = 0.6  # in the seconds of `Agents.stalls`
_SPELL = 2.4  # seconds for which a stopped walker pushes, or eases off


@kernel
def mind_manners(
    agents: Agents, plans: Plans, snapshot: Snapshot, tick: Tick, first: int, stop: int
) -> None:
    for i in range(first, stop):
        if not is_walking(agents.states[i]):
            continue
        course, pressure, swerve = agents.courses[i], 0.0j, 0.0
        for other in snapshot.near[i]:
            if other == NOBODY:
                break
            if not is_walking(snapshot.states[other]):
                continue
            away = agents.positions[i] - snapshot.positions[other]
            distance = norm(away) / (agents.radii[i] + snapshot.radii[other])
            if distance < _PERSONAL_SPACE:
                pressure += scaled(unit(away), (_PERSONAL_SPACE - distance) / (_PERSONAL_SPACE - 1))
            if dot(course, away) < 0:
                alignment = dot(course, snapshot.courses[other])
                if alignment < -0.6:
                    nearness = (_SWERVE_DISTANCE - distance) / (_SWERVE_DISTANCE - 1)
                    swerve = max(swerve, min(2 * nearness, 1.0))
                elif alignment > 0.3:
                    swerve = max(swerve, _IMITATION * snapshot.swerves[other])
        agents.swerves[i] = swerve = swerve if swerve > 0.05 else 0.0
        if swerve or pressure != 0:
            # One that has an obstacle on its right bears left, into the open.
            aside = scaled(left_of(course), _SWERVE if agents.sides[i] == LEFT else -_SWERVE)
            nudge = scaled(aside, swerve) + scaled(pressure, _PRESSURE)
            stopped = agents.stalls[i] > _STOPPED and pressure != 0
            eases_off = stopped and chance(int(tick.clock / _SPELL), agents.ids[i], 1) < 0.5
            wish = (0.0j if eases_off else plans.wishes[i]) + scaled(nudge, plans.paces[i])
            plans.wishes[i] = scaled(unit(wish), min(norm(wish), plans.paces[i]))
