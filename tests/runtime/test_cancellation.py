"""Work stops once it is cancelled, and leaves the map as good as it was."""

import itertools
import subprocess
import sys

import numpy as np
import pytest

from navcore import Box
from navcore.cancellation import Cancelled, cancelled_when
from navcore.threads import spread


def after(checks):
    counter = itertools.count()
    return cancelled_when(lambda: next(counter) >= checks)


@pytest.mark.parametrize("threads", [1, 2])
def test_tasks_stop_being_handed_out(threads):
    done = []
    with pytest.raises(Cancelled), cancelled_when(lambda: len(done) >= 5):
        spread(done.append, 1000, threads)
    assert 5 <= len(done) < 5 + threads
    assert spread(abs, 3, threads) == [0, 1, 2]


def test_a_task_for_each_thread_is_never_done_in_part():
    done = []
    with cancelled_when(lambda: bool(done)):
        spread(done.append, 2, 2)
    assert sorted(done) == [0, 1]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(("radius", "checks"), [(None, 3), (12, 1), (12, 3)])
def test_routes_are_the_same_after_a_cancelled_batch(field, threads, radius, checks):
    def plan(count):
        goals = np.tile((900.0, 700), (count, 1))
        return field.routes((50, 50), goals, planner="astar", threads=threads, radius=radius)

    with pytest.raises(Cancelled), after(checks):
        plan(100_000)
    assert [route.length for route in plan(2)] == [pytest.approx(np.hypot(850, 650))] * 2


def test_random_points_stop_between_their_rounds(field):
    with pytest.raises(Cancelled), after(0):
        field.random_points((50, 50), 1000)
    assert len(field.random_points((50, 50), 1000)) == 1000


def test_a_clearance_that_was_cancelled_as_it_was_built_is_built_again(field):
    field.block(Box((500, 500), (20, 800)))
    ends = (100, 500), (900, 500)
    with pytest.raises(Cancelled) as stop, after(0):
        field.route(*ends, radius=25)
    assert stop.traceback[-2].name == "lay_out"
    assert field.route(*ends, radius=25).length > field.route(*ends).length


def test_ctrl_c_while_a_worker_starts_does_not_hang_the_exit():
    script = """
import threading
from navcore.threads import spread
start = threading.Thread.start
def start_and_be_interrupted(thread):
    start(thread)
    raise KeyboardInterrupt
threading.Thread.start = start_and_be_interrupted
try:
    spread(abs, 2, 2)
except KeyboardInterrupt:
    threading.Thread.start = start
    print(spread(abs, 3, 2))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=20)
    assert result.stdout.strip() == b"[0, 1, 2]"
