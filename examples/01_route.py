"""Plan a route and a cost field: python examples/01_route.py navcore-demo/jacksboro.nav"""

import sys

import numpy as np

import navcore

terrain = navcore.load(sys.argv[1])
start, goal = (50, 50), (terrain.shape[1] * terrain.cell_size / 4, 50)

there, back = terrain.routes([start, goal], [goal, start])
print(f"there: {there.length:.0f} m in {there.cost:.0f} s; back: {back.cost:.0f} s")
print("the goal, in the source's coordinates:", terrain.to_source(goal))

within_reach = np.count_nonzero(terrain.cost_field(start) < 3600)
print(f"{within_reach * terrain.cell_size**2 / 1e6:.2f} square km lie within an hour's walk")
