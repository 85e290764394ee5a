"""The edits that games make. Each work takes a square of heights, and returns the new one."""

import numpy as np

from tests.terrain import centres


def _from_centre(heights):
    """Each cell's offsets down and across, from -1 to 1."""
    return np.meshgrid(*(np.linspace(-1, 1, count) for count in heights.shape), indexing="ij")


def _across_a_line(heights, random):
    (down, across), angle = _from_centre(heights), random.uniform(0, np.pi)
    return down * np.cos(angle) + across * np.sin(angle)


def _level_of(heights):
    return np.nanmean(heights) if np.isfinite(heights).any() else 50.0


def crater(heights, width, random):
    depth = width * random.uniform(0.05, 0.3)
    return heights - depth * (1 - np.hypot(*_from_centre(heights)) ** 2).clip(0)


def mound(heights, width, random):
    return 2 * heights - crater(heights, width, random)


def flattened(heights, width, random):
    """A building site, which also fills any holes."""
    share = (3 - 3 * np.abs(_from_centre(heights)).max(axis=0)).clip(0, 1)
    level = _level_of(heights)
    return np.where(np.isnan(heights), level, heights + share * (level - heights))


def trench(heights, width, random):
    return heights - width / 5 * (np.abs(_across_a_line(heights, random)) < 0.12)


def ramp(heights, width, random):
    """A strip of the plane that fits the ground best, through any cliff or over any hole."""
    known = np.isfinite(heights)
    if known.sum() < 3:
        return flattened(heights, width, random)
    terms = np.stack([np.ones(heights.shape), *_from_centre(heights)], axis=-1)
    plane = terms @ np.linalg.lstsq(terms[known], heights[known])[0]
    return np.where(np.abs(_across_a_line(heights, random)) < 0.25, plane, heights)


def hole(heights, width, random):
    return np.where(np.hypot(*_from_centre(heights)) < 0.8, np.nan, heights)


WORKS = crater, mound, flattened, trench, ramp


def dig(terrain, work, cells, random):
    """Do some work on a square of so many cells at random. Returns its patch, row and column."""
    sides = np.minimum(cells, terrain.shape)
    row, column = random.integers(np.array(terrain.shape) - sides + 1)
    before = terrain.heights[row : row + sides[0], column : column + sides[1]].copy()
    patch = work(before, cells * terrain.cell_size, random)
    if row == column == 0:
        patch[0, 0] = before[0, 0]  # So some ground is always left.
    terrain.set_heights(patch, row, column)
    return patch, row, column


def add_links(terrain, count, span, share, random):
    """Links of about `span` cells at any angle, which cost that share of a walk, or one step."""
    step, links = terrain._graph(None).info.graph.typical_arc / 1.2, []
    ground = np.flatnonzero(np.isfinite(terrain.heights))
    while len(links) < count:
        start, angle = centres(terrain, random.choice(ground)), random.uniform(0, 2 * np.pi)
        end = start + span * terrain.cell_size * np.array([np.cos(angle), np.sin(angle)])
        if np.isfinite(terrain.height_at(end)):
            links.append(terrain.add_link(start, end, max(share * span, 1) * step))
    return links
