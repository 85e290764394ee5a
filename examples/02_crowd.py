"""Walk a crowd round a wall, through a server that `navcore serve MAP.nav` has started.

With `navcore.World(navcore.load(path))` for `client.world()`, the same runs in this process.
"""

import sys

import numpy as np

import navcore
from navcore_bridge import Client

address = sys.argv[1] if len(sys.argv) > 1 else "tcp://127.0.0.1:5555"
starts = np.array([(200 + 2 * rank, 200 + 2 * file) for rank in range(5) for file in range(10)])

with Client(address) as client:
    world = client.world(seed=0)
    ids = world.spawn(starts)
    world.set_goals(ids, starts + (60, 0))
    world.add_obstacle(navcore.Box(centre=(235, 209), size=(2, 15)))
    arrived = seconds = 0
    while arrived < len(ids) and seconds < 1000:
        arrived += len(world.step(1.0).arrived)
        seconds += 1
    print(f"{arrived} of {len(ids)} arrived after {seconds} s")
