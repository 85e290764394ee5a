"""Edit a map under a route: python examples/03_edits.py navcore-demo/jacksboro.nav"""

import sys

import navcore

terrain = navcore.load(sys.argv[1])
start, goal = (50, 50), (terrain.shape[1] * terrain.cell_size / 4, 50)
first = terrain.route(start, goal)
print(f"as baked: {first.cost:.0f} s")

landslide = navcore.Circle(first.points[len(first.points) // 2], 2 * terrain.cell_size)
terrain.block(landslide)
print(f"round a landslide: {terrain.route(start, goal).cost:.0f} s")

cable_car = terrain.add_link(start, goal, cost=60, two_way=False)
there, back = terrain.routes([start, goal], [goal, start])
print(f"by cable car: {there.cost:.0f} s; back on foot: {back.cost:.0f} s")

terrain.remove_link(cable_car)
terrain.unblock(landslide)
print(f"restored: {terrain.route(start, goal).cost:.0f} s")
