"""Where callers' points and shapes lie: on terrain, or on a level's floors."""

import math

import numpy as np

from navcore import checks, limits
from navcore.arrays import Bools, Floats, Ints, Points
from navcore.errors import InputError
from navcore.level import places as on_floors
from navcore.level.areas import patches_under
from navcore.level.floors import Floors, centres_of, heights_of
from navcore.level.walks import walk_lines
from navcore.mobility import CostParameters
from navcore.plane import as_points, as_rows
from navcore.shapes import Box, Outline, heights_spanned, outline
from navcore.terrain import places as on_terrain
from navcore.terrain.areas import Patch, patch_of, patch_of_mask, touched_by
from navcore.terrain.places import ANYWHERE, Places, RegionFilter
from navcore.terrain.rays import cast_rays
from navcore.terrain.surface import Surface, as_baked, heights_at, nodes_at, open_cells
from navcore.terrain.window import whole


class TerrainSpace:
    """Spatial queries on terrain. Points are (N, 2) or (N, 3); a `surface` says what is open."""

    def __init__(self, ground: Surface) -> None:
        self.bare = as_baked(ground)  # without blocks, cost factors or land cover

    def nearest(
        self,
        surface: Surface,
        rows: Floats,
        reach: float,
        among: RegionFilter = ANYWHERE,
        at_centres: bool = False,
    ) -> Places:
        """The nearest open ground within `reach` metres. A point with none stays where it is."""
        points, nodes = as_points(rows), np.empty(len(rows), np.int64)
        on_terrain.move_to_ground(surface, points, reach, *among, at_centres, nodes)
        return Places(points, nodes)

    def snap(self, surface: Surface, rows: Floats, reach: float | None, name: str) -> Places:
        """`nearest` for a caller's points, which an error calls by `name`.

        Ground that is merely closed may open again, so only having none at all is an error.
        """
        reach = self.snap_distance(reach)
        spots = self.nearest(surface, rows, reach)
        if len(rows) and spots.nodes.min() < 0:
            shut = np.flatnonzero(spots.nodes < 0)
            spots.points[shut], nodes = self.nearest(self.bare, rows[shut], reach)
            for lost in shut[nodes < 0][:1]:
                north, east = (np.array(surface.heights.shape) - 1) * surface.cell_size
                raise InputError(
                    f"{_off_the_map(name, rows[:, :2], lost)}: there is no ground within "
                    f"{reach:g} m. Local x runs from 0 to {east:g} m, and y to {north:g} m"
                )
        return spots

    def snap_pairs(
        self, surface: Surface, starts: Floats, goals: Floats, reach: float | None
    ) -> tuple[Places, Places]:
        """`snap` for starts and goals in one call, since a short route takes little longer."""
        count, reach = len(starts), self.snap_distance(reach)
        both = np.concatenate((starts[:, :2], goals[:, :2])).ravel().view(np.complex128)
        nodes = np.empty(2 * count, np.int64)
        if on_terrain.move_to_ground(surface, both, reach, *ANYWHERE, False, nodes):
            return Places(both[:count], nodes[:count]), Places(both[count:], nodes[count:])
        return self.snap(surface, starts, reach, "start"), self.snap(surface, goals, reach, "goal")

    def snap_distance(self, given: float | None) -> float:
        return self.bare.cell_size if given is None else checks.distance(given, "snap")

    def under(self, rows: Floats) -> Places:
        points = as_points(rows)
        return Places(points, nodes_at(self.bare, points))

    def centres(self, nodes: Ints) -> Places:
        return Places(on_terrain.centres_of(self.bare, nodes), nodes)

    def rows_of(self, spots: Places) -> Floats:
        """Places as (N, 3) rows, with the ground's z."""
        return as_rows(spots.points, heights_at(self.bare, spots.points))

    def cast_rays(
        self, surface: Surface, params: CostParameters, starts: Places, ends: Floats
    ) -> tuple[Bools, Places]:
        clear, reached = cast_rays(surface, params, starts.points, as_points(ends))
        return clear, Places(reached, starts.nodes)

    def clearances_for(self, radii: Floats) -> Ints:
        """The cells that each body needs on each side of its own. Any path keeps half a cell."""
        return _whole_cells(radii / self.bare.cell_size - 0.5 - 1e-9)

    def outline_of(self, shape: object) -> Outline:
        return outline(shape)

    def patches_of(self, shape: object, heights: list[float]) -> list[Patch]:
        """For a body of each height, the cells on which it would touch a shape, or a mask."""
        patch = patch_of(self.bare, shape)
        if isinstance(shape, Box) and (box := outline(shape)).top < math.inf:
            return touched_by(self.bare, patch, box, heights)
        return [patch] * len(heights)

    def holds(self, spots: Places) -> bool:
        """Whether kernels can trust these places, which came from a file."""
        (rows, columns), at = self.bare.heights.shape, spots.points / self.bare.cell_size
        return _are_within(at, rows, columns)


class LevelSpace:
    """Spatial queries on a level. A place keeps its node even if closed, to name its storey."""

    def __init__(self, ground: Surface, floors: Floors, radius: float) -> None:
        self.floors, self.bare, self._radius = floors, as_baked(ground), radius

    def nearest(
        self,
        surface: Surface,
        rows: Floats,
        reach: float,
        among: RegionFilter = ANYWHERE,
        at_centres: bool = False,
    ) -> Places:
        points, nodes = as_points(rows), np.empty(len(rows), np.int64)
        zs = on_floors.heights_given(rows)
        on_floors.move_to_floors(self.floors, surface, *among, points, zs, reach, at_centres, nodes)
        return self._unambiguous(rows, Places(points, nodes))

    def snap(self, surface: Surface, rows: Floats, reach: float | None, name: str) -> Places:
        reach = self.snap_distance(reach)
        spots = self.nearest(surface, rows, reach)
        if len(rows) and spots.nodes.min() < 0:
            shut = np.flatnonzero(spots.nodes < 0)
            spots.points[shut], spots.nodes[shut] = self.nearest(self.bare, rows[shut], reach)
            for lost in np.flatnonzero(spots.nodes < 0)[:1]:
                raise InputError(
                    f"{_off_the_map(name, rows, lost)}: there is no floor within {reach:g} m. "
                    "Points are local metres, with z up"
                )
        return spots

    def snap_pairs(
        self, surface: Surface, starts: Floats, goals: Floats, reach: float | None
    ) -> tuple[Places, Places]:
        if starts.shape == goals.shape:  # In one call, since a short route takes little longer.
            both = self.nearest(surface, np.concatenate([starts, goals]), self.snap_distance(reach))
            if both.nodes.min(initial=0) >= 0:
                return both.take(slice(len(starts))), both.take(slice(len(starts), None))
        return self.snap(surface, starts, reach, "start"), self.snap(surface, goals, reach, "goal")

    def snap_distance(self, given: float | None) -> float:
        return self.floors.body_height if given is None else checks.distance(given, "snap")

    def under(self, rows: Floats) -> Places:
        margin = self._radius + 2 * self.floors.cell_size
        points, nodes = as_points(rows), np.empty(len(rows), np.int64)
        on_floors.find_floors(self.floors, points, on_floors.heights_given(rows), margin, nodes)
        return self._unambiguous(rows, Places(points, nodes))

    def centres(self, nodes: Ints) -> Places:
        return Places(centres_of(self.floors, nodes), nodes)

    def rows_of(self, spots: Places) -> Floats:
        return as_rows(spots.points, heights_of(self.floors, spots.nodes))

    def cast_rays(
        self, surface: Surface, params: CostParameters, starts: Places, ends: Floats
    ) -> tuple[Bools, Places]:
        floors, points = self.floors, as_points(ends)
        shares, nodes = walk_lines(floors, surface, starts, points)
        is_shut = ~open_cells(surface, whole(surface.heights.shape))[0, starts.nodes]
        shares[is_shut], nodes[is_shut] = 0, starts.nodes[is_shut]
        reached = Places(starts.points + (points - starts.points) * shares, nodes)
        rises = np.abs(on_floors.heights_given(ends) - floors.heights[nodes])
        return (shares == 1) & ~(rises > floors.body_height), on_floors.short_of(floors, reached)

    def clearances_for(self, radii: Floats) -> Ints:
        """The cells that each body needs beyond the room that the bake left for its own body."""
        return _whole_cells((radii - self._radius) / self.floors.cell_size - 1e-6)

    def outline_of(self, shape: object) -> Outline:
        flat = outline(shape)
        underside, top = heights_spanned(shape, self.floors.body_height / 2)
        return flat._replace(underside=underside, top=top)

    def patches_of(self, shape: object, heights: list[float]) -> list[Patch]:
        if isinstance(shape, np.ndarray):
            return [patch_of_mask(shape, self.floors.heights.shape)] * len(heights)
        return patches_under(self.floors, self.outline_of(shape), self._radius, heights)

    def holds(self, spots: Places) -> bool:
        floors = self.floors
        at = (spots.points - floors.origin) / floors.cell_size
        has_nodes = ((spots.nodes >= 0) & (spots.nodes < len(floors.cells))).all()
        return bool(has_nodes) and _are_within(at, floors.rows, floors.columns)

    def _unambiguous(self, rows: Floats, spots: Places) -> Places:
        if rows.shape[1] == 3 and not math.isnan(rows[:, 2].sum()):
            return spots
        floors, lacks_z = self.floors, np.isnan(on_floors.heights_given(rows)) & (spots.nodes >= 0)
        cells = floors.cells[spots.nodes] @ (1, floors.columns)
        for row in np.flatnonzero(lacks_z & (floors.firsts[cells + 1] > floors.firsts[cells] + 1)):
            heights = floors.heights[floors.firsts[cells[row]] : floors.firsts[cells[row] + 1]]
            raise InputError(
                f"there are floors at z = {', '.join(f'{z:.4g}' for z in heights[:8])} at "
                f"{_shown(rows[row])}; give the point a z"
            )
        return spots


Space = TerrainSpace | LevelSpace


def _are_within(cells: Points, rows: int, columns: int) -> bool:
    x, y = cells.real, cells.imag
    return bool(((x >= -1) & (x <= columns) & (y >= -1) & (y <= rows)).all())


def _whole_cells(clearances: Floats) -> Ints:
    cells: Ints = np.ceil(clearances).clip(0).astype(np.int64)
    limits.CLEARANCE.check(int(cells.max(initial=0)))
    return cells


def _off_the_map(name: str, rows: Floats, lost: int) -> str:
    which = f"{name} {lost}" if len(rows) > 1 else f"the {name}"
    return f"{which} at {_shown(rows[lost])} is off the map"


def _shown(row: Floats) -> str:
    return f"({', '.join(f'{value:.10g}' for value in row[np.isfinite(row)])})"
