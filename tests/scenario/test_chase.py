import math

import numpy as np
import pytest

from tests.scenarios import events_of, ground
from tests.terrain import hills

# The fugitive leaves x = 150 at 1 m/s, with a lookout 100 m behind it who runs at 2.
CHASE = {
    "places.farm": {"at": [150, 100]},
    "groups.walkers": {"role": "fugitive", "start": "farm", "goal": "east", "speed": 1},
    "groups.guards": {"role": "pursuer", "start": "west", "speed": 2, "patience": 30},
}
BANK = ground(lambda x, y: np.where(x == 170, 4, 0))


@pytest.mark.parametrize("step", [1, 5])
def test_a_pursuer_closes_at_the_difference_of_the_speeds(play, step):
    outcome, _ = play(CHASE | {"step": step})
    (catch,) = events_of(outcome, "caught")
    assert (catch.agent, catch.other) == (0, 1)
    assert 0 <= catch.time - (100 - 3.6) <= step + 0.5  # 3 m from edge to edge
    assert catch.position[0] == pytest.approx(150 + catch.time, abs=0.5)
    assert [agent.fate for agent in outcome.agents] == ["caught", "finished"]
    assert outcome.figures["walkers.caught_share"] == outcome.figures["guards.catches"] == 1


def test_the_refuge_is_safe_from_its_edge(play):
    outcome, _ = play(CHASE | {"places.east.radius": 120})
    assert outcome.agents[0].fate == "reached"
    assert outcome.agents[0].time == pytest.approx(80, abs=1)
    assert not events_of(outcome, "sight_lost")


@pytest.mark.parametrize(
    ("changes", "heights"),
    [
        ({"groups.guards.sight": 99}, None),
        ({"places.farm.at": [200, 100]}, BANK),
        (
            {
                "groups.guards.chases": "others",
                "groups.others": {
                    "role": "fugitive",
                    "start": "east",
                    "goal": "east",
                    "departs": 99,
                },
            },
            None,
        ),
    ],
)
def test_nobody_chases_what_is_too_far_or_hidden_or_not_its_prey(play, changes, heights):
    outcome, _ = play(CHASE | changes, heights)
    assert (outcome.agents[0].fate, outcome.agents[1].distance) == ("reached", 0)
    assert outcome.figures["walkers.chased_share"] == 0


def test_a_pursuer_goes_to_where_it_last_saw_its_quarry_and_gives_up(play):
    slow = {"groups.guards.speed": 0.9, "groups.guards.sight": 105.5, "places.east.at": [400, 100]}
    outcome, _ = play(CHASE | slow)
    (loss,), (defeat,) = events_of(outcome, "sight_lost"), events_of(outcome, "gave_up")
    assert loss.time == pytest.approx(55, abs=2)  # when the gap has grown by 5.5 m
    assert loss.position[0] == pytest.approx(150 + loss.time - 1, abs=0.3)
    assert math.dist(defeat.position, loss.position) < 0.6
    assert defeat.time == pytest.approx((loss.position[0] - 50) / 0.9 + 30, abs=2)


def test_a_pursuer_tires(play):
    outcome, _ = play(CHASE | {"groups.guards.endurance": 40})
    assert [agent.fate for agent in outcome.agents] == ["reached", "gave_up"]
    assert outcome.agents[1].time == 40


def test_a_catch_holds_its_pursuer_up(play):
    pair = CHASE | {"groups.walkers.count": 2, "places.east.at": [400, 100]}
    first, second = events_of(play(pair | {"groups.guards.catch_time": 20})[0], "caught")
    # In those 20 s the other gains 20 m, which it loses at 1 m/s.
    assert second.time - first.time == pytest.approx(40, abs=2)


def test_all_that_pursuers_do_agrees_with_lines_of_sight(play):
    bands = {"count": 4, "spread": 50, "speed_spread": 0.3}
    changes = {
        f"groups.{name}.{key}": bands[key] for name in ("walkers", "guards") for key in bands
    }
    changes |= {
        "groups.guards.sight": 120,
        "groups.guards.speed": 1.0,
        "groups.guards.goal": "farm",
    }
    outcome, terrain = play(CHASE | changes, hills(21, 41, seed=1, relief=3, smoothness=1.5))

    def sees(pursuer, fugitive, time):
        here, there = outcome.positions[int(time), [pursuer, fugitive]]
        limits = {"eye_height": 1.6, "target_height": 1.8, "max_distance": 120}
        return terrain.line_of_sight(here, there, **limits)

    assert len(events_of(outcome, "sight_lost")) >= 3
    quarries, ends = {}, [agent.departed + agent.time for agent in outcome.agents]
    for time in outcome.times:
        for event in (one for one in outcome.events if one.time == time):
            if event.kind == "sighted":
                quarries[event.other] = event.agent
            elif event.kind == "sight_lost":
                assert quarries.pop(event.other) == event.agent
                assert not sees(event.other, event.agent, time)
                assert event.position == tuple(outcome.positions[int(time) - 1, event.agent])
        for pursuer, fugitive in quarries.items():
            assert time >= ends[fugitive] or sees(pursuer, fugitive, time)


def test_a_long_step_does_not_let_a_slower_fugitive_escape(play):
    close = {"places.farm.at": [110, 100], "groups.walkers.speed": 1.4, "groups.guards.speed": 1.8}
    (catch,) = events_of(play(CHASE | close | {"step": 30})[0], "caught")
    assert catch.time == 150  # the first step after (60 - 3.6) / 0.4 s
