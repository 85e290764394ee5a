"""The funnel algorithm: the shortest line through the edges that a path of waypoints crosses."""

from navcore.arrays import Ints32
from navcore.graph import NO_NODE
from navcore.ground.polygons import Ground, cell_count, polygon_at
from navcore.ground.walks import walk
from navcore.jit import helper, inline, wide
from navcore.pathfinding.mesh.waypoints import Waypoint
from navcore.pathfinding.smoothing.bends import FREE, LEFT, RIGHT, Bend, add_bend, pivot_side
from navcore.plane import cross, scaled
from navcore.records import Records


@inline
def ground_under(ground: Ground, waypoints: Records, node: int) -> int:
    """The cell or polygon that a node of the graph lies in."""
    return node if node < cell_count(ground) else wide(waypoints[node - cell_count(ground)].one)


@inline
def _next_ground(
    ground: Ground, waypoints: Records, here: int, waypoint: Waypoint, head: int
) -> int:
    """Where a path goes on from a waypoint, which it came to through `here`."""
    if head < cell_count(ground):
        return head
    onward: Waypoint = waypoints[head - cell_count(ground)]
    if here == onward.one or (here == onward.other and here >= cell_count(ground)):
        return here
    return wide(waypoint.other if here == waypoint.one else waypoint.one)


@helper
def list_posts(ground: Ground, waypoints: Records, path: Ints32, posts: Records) -> int:
    """Write the left and then the right end of each edge that a path crosses. Returns how many."""
    here, count = ground_under(ground, waypoints, wide(path[0])), 0
    for k in range(1, len(path) - 1):
        waypoint: Waypoint = waypoints[path[k] - cell_count(ground)]
        if waypoint.other == NO_NODE:
            continue
        there = _next_ground(ground, waypoints, here, waypoint, wide(path[k + 1]))
        if there == here:
            continue
        left, right = (waypoint.left, waypoint.left_pivot), (waypoint.right, waypoint.right_pivot)
        left, right = (left, right) if here == waypoint.one else (right, left)
        for (post, pivot), side in ((left, LEFT), (right, RIGHT)):
            node = there if pivot == NO_NODE else wide(pivot)
            count = add_bend(posts, count, post, node, pivot_side(wide(pivot), side))
        here = there
    return count


@helper
def pull_through(posts: Records, used: int, end: complex, bends: Records, count: int) -> int:
    """Append the bends between the last of `count` and the end, and return their new number."""
    apex = left = right = bends[count - 1].point
    place = left_place = right_place = 0
    while place <= used:
        new_left = posts[place].point if place < used else end
        new_right = posts[place + 1].point if place < used else end
        if left != apex and cross(left - apex, new_right - apex) > 0:
            post = left_place
        elif right != apex and cross(right - apex, new_left - apex) < 0:
            post = right_place + 1
        else:
            if left == apex or cross(left - apex, new_left - apex) <= 0:
                left, left_place = new_left, place
            if right == apex or cross(right - apex, new_right - apex) >= 0:
                right, right_place = new_right, place
            place += 2
            continue
        bends[count] = posts[post]
        apex = left = right = posts[post].point
        count, place = count + (apex != end), post - post % 2 + 2
    return count


@helper
def follow_waypoints(
    ground: Ground, waypoints: Records, path: Ints32, bends: Records, count: int
) -> int:
    """Append the waypoints between a path's ends as they are, and return the number of bends."""
    here = ground_under(ground, waypoints, wide(path[0]))
    for k in range(1, len(path) - 1):
        waypoint: Waypoint = waypoints[path[k] - cell_count(ground)]
        before: Bend = bends[count - 1]
        # Two waypoints in line with a wall are joined along its very face.
        is_clear = walk(ground, wide(before.node), before.point, waypoint.point, 0.0).has_arrived
        if not is_clear and here >= cell_count(ground):
            middle = scaled(before.point + waypoint.point, 0.5)
            inside = middle + scaled(polygon_at(ground, here).centre - middle, 0.1)
            count = add_bend(bends, count, inside, here, FREE)
        if waypoint.other != NO_NODE:
            here = _next_ground(ground, waypoints, here, waypoint, wide(path[k + 1]))
        count = add_bend(bends, count, waypoint.point, here, FREE)
    return count
