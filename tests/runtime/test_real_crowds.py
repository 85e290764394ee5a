"""The human profiles against what has been measured of people."""

import numpy as np
import pytest

from tests import real_crowds
from tests.real_crowds import RADIUS, SPEED, Floor, corridor_speed, weidmann


@pytest.mark.parametrize(
    ("density", "width", "angle", "dt"),
    [(0.5, 6, 0, 0.1), (1, 1.2, 1, 0.05), (2, 4, 2.3, 0.25), (3, 2, 0.5, 0.1)],
)
def test_speed_falls_with_density_as_in_weidmanns_curve(density, width, angle, dt):
    found, speed = corridor_speed(Floor(angle, dt=dt), density, width)
    assert found == pytest.approx(density, rel=0.1)
    assert speed == pytest.approx(weidmann(density), abs=0.1)


def test_a_game_profile_does_not_slow_in_a_crowd():
    assert corridor_speed(Floor(profile="game"), 2, 2)[1] > 0.85 * SPEED


def test_rimea_1_one_walker_keeps_its_speed():
    assert 26 <= real_crowds.rimea_1(Floor(0.3)) <= 34


def test_rimea_6_nobody_cuts_a_corner():
    tracks = real_crowds.rimea_6(Floor(1.0))
    assert np.isnan(tracks[-1]).all()
    points = tracks[np.isfinite(tracks)]
    to_corner = np.hypot((points.real - 10).clip(0), (2 - points.imag).clip(0))
    assert min(to_corner.min(), points.imag.min(), 12 - points.real.max()) > RADIUS - 0.03


@pytest.mark.parametrize(("angle", "dt"), [(0, 0.1), (2, 0.25)])
def test_imo_4_a_door_passes_no_more_than_people_can(angle, dt):
    assert 0.6 < real_crowds.imo_4(Floor(angle, dt=dt)) < 1.33


@pytest.mark.slow
def test_rimea_9_half_the_exits_take_twice_as_long():
    four, two = (real_crowds.rimea_9(Floor(0.2), sides) for sides in (2, 1))
    assert 1.6 < two / four < 2.4
