"""Spread worlds over servers of one map: python examples/06_servers.py ADDRESS ADDRESS ...

Start each with `navcore serve MAP.nav --bind ADDRESS`. A world lives on one server, so they need
not know of each other, and the result is the same on any number of them. Each client edits a copy
of the map that is its own, and a saved world takes those edits with it.
"""

import io
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from navcore import Box
from navcore_bridge import Client

addresses = sys.argv[1:] or ["tcp://127.0.0.1:5555", "tcp://127.0.0.1:5556"]
starts = np.array([(200 + 2 * rank, 200 + 2 * file) for rank in range(4) for file in range(5)])


def walk(seed):
    """Begins on the server whose turn it is and ends on the next, as if the first had to stop."""
    first, second = (addresses[(seed + turn) % len(addresses)] for turn in (0, 1))
    with Client(first) as client:  # A client serves one thread, and closes its worlds as it ends.
        client.block(Box((235, 195 + 6 * seed), (2, 15)))  # No other world has this wall.
        world = client.world(seed=seed, threads=1)
        ids = world.spawn(starts)
        world.set_goals(ids, np.random.default_rng(seed).permutation(starts) + (60, 0))
        world.step(10.0)
        world.save(saved := io.BytesIO())
    with Client(second) as client:
        world = client.load_world(io.BytesIO(saved.getvalue()), threads=1)
        arrived, seconds = 0, 10
        while arrived < len(ids) and seconds < 1000:
            arrived += len(world.step(1.0).arrived)
            seconds += 1
    return f"world {seed}: {arrived} of {len(ids)} arrived after {seconds} s"


# A thread waits while its server works, so the worlds run side by side.
with ThreadPoolExecutor(len(addresses)) as threads:
    for line in threads.map(walk, range(4)):
        print(line)
