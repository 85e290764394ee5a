"""Random grids of arcs, and their fields by scipy's Dijkstra."""

import numpy as np
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from navcore.terrain.grid import COLUMNS, ROWS, grid_of, reversed_grid
from navcore.terrain.jumps import jumps_of


def _random_grid(random, rows, columns, neighbours, share_missing, links):
    """Arcs of any cost, some of them one-way, and links that may cost nothing."""
    costs = np.exp(random.normal(0, 1.5, (rows, columns, neighbours))).astype(np.float32)
    row, column, arc = np.indices(costs.shape)
    row, column = row + ROWS[arc], column + COLUMNS[arc]
    is_off = (row < 0) | (row >= rows) | (column < 0) | (column >= columns)
    costs[is_off | (random.random(costs.shape) < share_missing)] = np.inf
    ends = random.integers(rows * columns, size=(2, links))
    return grid_of(costs)._replace(jumps=jumps_of(*ends, random.choice([0.0, 0.5, 40.0], links)))


def _matrix_of(grid):
    cells = len(grid.costs)
    dense, (tails, arcs) = np.full((cells, cells), np.inf), np.nonzero(np.isfinite(grid.costs))
    dense[tails, tails + ROWS[arcs] * grid.columns + COLUMNS[arcs]] = grid.costs[tails, arcs]
    np.minimum.at(dense, grid.jumps[:2], grid.jumps.costs)
    return csr_array(np.where(np.isfinite(dense), dense + 1e-300, 0))


def assert_best_paths(grid, paths, roots, leaves, expected):
    """Each path follows the grid's arcs at its true cost. Only links that are free lose any."""
    arcs = _matrix_of(reversed_grid(grid) if grid.backwards else grid).toarray()
    np.testing.assert_allclose(paths.costs, expected, rtol=1e-5, atol=1e-30)
    for first, length, root, leaf, cost in zip(*paths[1:3], roots, leaves, expected, strict=True):
        if not length:
            assert cost == np.inf or (grid.jumps.costs == 0).any()
            continue
        nodes = paths.nodes[first : first + length]
        steps = arcs[nodes[:-1], nodes[1:]] if grid.backwards else arcs[nodes[1:], nodes[:-1]]
        assert (nodes[0], nodes[-1], steps.all()) == (leaf, root, True)
        np.testing.assert_allclose(steps.sum(), cost, rtol=1e-5, atol=1e-30)


@st.composite
def grids_with_fields(draw):
    """A grid that runs either way, up to 16 sources, and their true fields."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    choices = (8, 16), (0, 0.5, 0.75, 0.88), (0, 1, 30)
    kind = [draw(st.sampled_from(one)) for one in choices]
    grid = _random_grid(random, draw(st.integers(1, 40)), draw(st.integers(1, 40)), *kind)
    sources = random.integers(len(grid.costs), size=draw(st.integers(1, 16)))
    if draw(st.booleans()):
        return reversed_grid(grid), sources, dijkstra(_matrix_of(grid).T, indices=sources)
    return grid, sources, dijkstra(_matrix_of(grid), indices=sources)
