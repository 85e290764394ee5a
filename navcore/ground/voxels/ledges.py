"""Tries drops and jumps from places along the edges of floors."""

import math
from typing import Any, NamedTuple

from navcore.arrays import Bools, Floats, Ints
from navcore.ground.voxels.grounds import NOWHERE, ON_TERRAIN, Grounds, height_on, highest_floor
from navcore.ground.voxels.lattice import SLACK
from navcore.ground.voxels.solids import Space, is_clear, passes, widest_body
from navcore.jit import helper, inline, kernel, wide
from navcore.plane import left_of, norm, scaled, unit
from navcore.records import Records, record_type

SPACING = 0.5  # m between the places along an edge that are tried
BATTER = 0.5  # m by which the foot of a wall may stand out
MARGIN = 0.03  # m that a link's ends keep from edges, besides the body's radius
ARC_CORNERS = 10
_STRIDE = 0.125  # m between the landings that are tried for a drop, and half that for a jump
_ROOMY = 0.6  # m to spare, beyond which one drop is as good as another
_TURNS = 1 + 0j, (1 + 1j) / math.sqrt(2), (1 - 1j) / math.sqrt(2)


class Ledge:
    """A place at which a floor ends, and where a body stands before it."""

    edge: complex
    outwards: complex
    start: complex
    z: float
    floor: int


LEDGE = record_type(Ledge)


class Scene(NamedTuple):
    grounds: Grounds
    space: Space
    keep_off: float  # m from an outline to a link's end
    storey: float  # m of height within which two floors that touch are joined


class Tried(NamedTuple):
    """Room for candidate links."""

    starts: Ints
    ends: Ints
    ways: Floats
    measures: Floats  # a drop's room, or a jump's seconds

    def first(self, count: int) -> "Tried":
        return Tried(
            self.starts[:count], self.ends[:count], self.ways[:count], self.measures[:count]
        )


@kernel
def find_ledges(scene: Scene, area: tuple[float, ...], with_feet: bool, ledges: Records) -> int:
    """Counts them, even if there is no room for all."""
    grounds, count = scene.grounds, 0
    floors = len(grounds.heights)
    for outline in range(len(grounds.outlines) - 1 if with_feet else floors):
        for ring in range(grounds.outlines[outline], grounds.outlines[outline + 1]):
            passed = 0.0
            for corner in range(grounds.rings[ring] + 1, grounds.rings[ring + 1]):
                start, span = (
                    grounds.corners[corner - 1],
                    grounds.corners[corner] - grounds.corners[corner - 1],
                )
                passed += norm(span)
                if passed < SPACING / 2:
                    continue
                # An odd number, so that one is in the middle of an opening.
                passed, places = 0.0, 2 * int(norm(span) / SPACING / 2 + 0.25) + 1
                outwards = scaled(left_of(unit(span)), -1.0 if outline < floors else 1.0)
                for place in range(places):
                    edge = start + scaled(span, (place + 0.5) / places)
                    if area[0] <= edge.real <= area[2] and area[1] <= edge.imag <= area[3]:
                        floor = outline if outline < floors else wide(ON_TERRAIN)
                        ledge = ledges[min(count, len(ledges) - 1)]
                        count += _is_ledge(scene, floor, edge, outwards, ledge)
    return count


@inline
def _is_ledge(scene: Scene, floor: int, edge: complex, outwards: complex, ledge: Any) -> bool:
    grounds, z = scene.grounds, height_on(scene.grounds, floor, edge)
    beyond = edge + scaled(outwards, 1e-4)
    if highest_floor(grounds, beyond, z - scene.storey, z + scene.storey)[0] != NOWHERE:
        return False
    ledge.edge, ledge.outwards = edge, outwards
    ledge.start = edge - scaled(outwards, scene.keep_off)
    climb = scene.space.step + scene.keep_off
    ledge.floor, ledge.z = highest_floor(grounds, ledge.start, z - climb, z + climb)
    return bool(ledge.floor != NOWHERE)


@inline
def _set(ways: Floats, way: int, corner: int, point: complex, z: float) -> None:
    ways[way, corner, 0], ways[way, corner, 1], ways[way, corner, 2] = point.real, point.imag, z


@kernel
def try_drops(scene: Scene, ledges: Records, depth: float, onto: Bools, tried: Tried) -> int:
    """Out level, and then straight down. `onto` is by floor, and ends with the terrain."""
    space, ways, count = scene.space, tried.ways, 0
    for number in range(len(ledges)):
        ledge = ledges[number]
        for stride in range(int(BATTER / _STRIDE) + 2):
            end = ledge.edge + scaled(ledge.outwards, scene.keep_off + stride * _STRIDE)
            floor, z = highest_floor(
                scene.grounds, end, ledge.z - depth - SLACK, ledge.z + space.step
            )
            if floor == NOWHERE or not onto[floor] or z > ledge.z - space.step - SLACK:
                continue
            if not passes(space, (ledge.start, ledge.z), (end, ledge.z), space.height):
                break
            if passes(space, (end, ledge.z), (end, z), space.height) and _is_firm(
                scene, ledge, end, z
            ):
                _set(ways, count, 0, ledge.start, ledge.z)
                _set(ways, count, 1, ledge.start, ledge.z)
                _set(ways, count, 2, end, ledge.z)
                _set(ways, count, 3, end, z)
                tried.starts[count], tried.ends[count] = ledge.floor, floor
                tried.measures[count] = widest_body(space, ways, count, space.radius + _ROOMY)
                count += 1
                break
    return count


@helper
def _is_firm(scene: Scene, ledge: Any, point: complex, z: float) -> bool:
    """Whether a body that lands at a point has floor all round it."""
    reach = scaled(ledge.outwards, scene.keep_off - MARGIN / 2)
    climb = scene.space.step + scene.keep_off
    for _ in range(4):
        if highest_floor(scene.grounds, point + reach, z - climb, z + climb)[0] == NOWHERE:
            return False
        reach = left_of(reach)
    return True


@kernel
def try_jumps(scene: Scene, ledges: Records, agility: tuple[float, ...], tried: Tried) -> int:
    """Returns their number, or -1 if there is no room for them."""
    max_drop, max_jump, gravity, speed = agility
    space, count = scene.space, 0
    reach = 3 * speed * math.sqrt(2 * max_jump / gravity)  # half as far again as on the level
    for number in range(len(ledges)):
        ledge = ledges[number]
        low, top = ledge.z - max(max_drop, space.step), ledge.z + max_jump
        for turn in _TURNS:
            heading, before = ledge.outwards * turn, ledge.start
            for stride in range(1, int(reach / _STRIDE / 2)):
                point = ledge.start + scaled(heading, 2 * _STRIDE * stride)
                if not passes(space, (before, top), (point, top), space.height):
                    break
                floor, z = highest_floor(scene.grounds, point, low, top - SLACK)
                while floor != NOWHERE:
                    if count == len(tried.starts):
                        return -1
                    behind = height_on(scene.grounds, floor, before)
                    lowest = min(z, behind) - space.step - SLACK
                    if highest_floor(scene.grounds, before, lowest, z + space.step)[0] == NOWHERE:
                        end = point + scaled(heading, scene.keep_off / turn.real)
                        count += _jumps(scene, ledge, end, z, agility, tried, count)
                    floor, z = highest_floor(scene.grounds, point, low, z - scene.storey)
                before = point
    return count


@helper
def _jumps(
    scene: Scene,
    ledge: Any,
    end: complex,
    near: float,
    agility: tuple[float, ...],
    tried: Tried,
    slot: int,
) -> bool:
    _, max_jump, gravity, speed = agility
    climb = scene.space.step + scene.keep_off
    floor, z = highest_floor(
        scene.grounds, end, near - climb, min(near + climb, ledge.z + max_jump)
    )
    if floor == NOWHERE or not _is_firm(scene, ledge, end, z):
        return False
    launch = math.sqrt(2 * gravity * max_jump)
    landing = math.sqrt(max(launch**2 - 2 * gravity * (z - ledge.z), 0.0))
    seconds = (launch + landing) / gravity
    tried.starts[slot], tried.ends[slot], tried.measures[slot] = ledge.floor, floor, seconds
    # At the foot of a ledge, a body goes straight up until it is level with the top.
    for attempt in range(2 if launch > landing else 1):
        wait = attempt * (launch - landing) / gravity
        if norm(end - ledge.start) > speed * (seconds - wait):
            return False
        _set(tried.ways, slot, 0, ledge.start, ledge.z)
        for corner in range(ARC_CORNERS - 2):
            share = corner / (ARC_CORNERS - 2)
            time = wait + (seconds - wait) * share
            point = ledge.start + scaled(end - ledge.start, share)
            _set(
                tried.ways, slot, corner + 1, point, ledge.z + launch * time - gravity * time**2 / 2
            )
        _set(tried.ways, slot, ARC_CORNERS - 1, end, z)
        if is_clear(scene.space, tried.ways, slot, scene.space.height):
            return True
    return False
