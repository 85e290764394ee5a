"""A leaf's share of the floorplan: what it holds that is not hidden."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import NamedTuple, TypeVar

import numpy as np
import shapely

from navcore.ground.floors import BakedLink, Floor, Floorplan, Overhang
from navcore.ground.voxels.polygons import LEAST_AREA
from navcore.ground.voxels.squares import Box, Square, box_of, leaf_over, tile_at
from navcore.ground.voxels.tiles import Content

Item = TypeVar("Item", Floor, Overhang, shapely.Polygon, BakedLink)
_KINDS = "floors", "feet", "overhangs", "links"


class Share(NamedTuple):
    floors: tuple[Floor, ...] = ()
    feet: tuple[shapely.Polygon, ...] = ()
    overhangs: tuple[Overhang, ...] = ()
    links: tuple[BakedLink, ...] = ()  # that start in it
    hidden: frozenset[int] | None = None  # its parts; None if it was stored

    def outlines(self) -> list[shapely.Polygon]:
        return [floor.outline for floor in self.floors] + list(self.feet)


def share_of(content: Content, hidden: frozenset[int], cell: float, old: Share) -> Share:
    """Whatever is as it was in `old` stays the same object. So do the links, for now."""
    shown = [piece.ground for piece in content.pieces if piece.part not in hidden]
    terrain = [one for one in shown if isinstance(one, Overhang)]
    feet = []
    for claim in content.claims:
        rest = shapely.box(*claim.in_metres(cell))
        for one in terrain:
            rest = rest.difference(one.outline)
        feet += [foot for foot in getattr(rest, "geoms", [rest]) if foot.area > LEAST_AREA]
    return Share(
        reusing([one for one in shown if isinstance(one, Floor)], old.floors),
        reusing(feet, old.feet),
        reusing([one for one in terrain if not all(one.fits)], old.overhangs),
        old.links,
        hidden,
    )


def reusing(new: list[Item], old: tuple[Item, ...]) -> tuple[Item, ...]:
    if not (new and old):
        return tuple(new)
    kept = set(map(id, new)) & set(map(id, old))
    known = {_key(item): item for item in old if id(item) not in kept}
    return tuple(known.pop(_key(one), one) if known and id(one) not in kept else one for one in new)


def _key(item: Item) -> object:
    if isinstance(item, BakedLink):
        return item.kind, item.way.tobytes(), item.seconds, item.radius, item.height
    if isinstance(item, Floor):
        return _key(item.outline), item.height, item.gradient, item.weight, repr(item.slowing)
    if isinstance(item, Overhang):
        return _key(item.outline), item.fits
    return shapely.get_coordinates(item).tobytes()


def changes_between(old: Share, new: Share, cell: float) -> Iterator[Box]:
    """A box round the floors and feet that only one of two shares has, if there are any."""
    one, other = ({id(outline): outline for outline in share.outlines()} for share in (old, new))
    if changed := [(one | other)[key] for key in one.keys() ^ other.keys()]:
        yield box_of(shapely.total_bounds(changed).tolist(), cell)


def floorplan_of(shares: Sequence[Share], empty: Floorplan) -> Floorplan:
    floors, feet, overhangs, links = (
        tuple(chain.from_iterable(map(attrgetter(kind), shares))) for kind in _KINDS
    )
    return Floorplan(empty.body, floors, feet, links, empty.inset, overhangs)


def shares_of(plan: Floorplan, leaves: Mapping[Square, object], cell: float) -> dict[Square, Share]:
    """Give each of a stored floorplan's items back to the leaf that it came from."""
    found: dict[Square, dict[str, list[object]]] = {square: {} for square in leaves}
    for kind in _KINDS:
        items = getattr(plan, kind)
        for item, place in zip(items, _places(items), strict=True):
            tile = tile_at(*box_of((*place, *place), cell)[:2])
            found.setdefault(leaf_over(leaves, tile) or tile, {}).setdefault(kind, []).append(item)
    return {
        square: Share(*(tuple(own.get(kind, ())) for kind in _KINDS))  # type: ignore[arg-type]
        for square, own in found.items()
    }


def _places(items: Sequence[Item]) -> Iterable[Sequence[float]]:
    if not items or isinstance(items[0], BakedLink):
        return [link.way[0, :2].tolist() for link in items if isinstance(link, BakedLink)]
    bounds = shapely.bounds([getattr(item, "outline", item) for item in items])
    return list(np.asarray((bounds[:, :2] + bounds[:, 2:]) / 2).tolist())
