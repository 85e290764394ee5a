"""A grid on a WebGPU device, and its fields there. They have the same bits as those of `lanes`."""

import functools
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from navcore import limits
from navcore.arrays import Floats32, Ints
from navcore.cancellation import check_cancelled
from navcore.pathfinding.fields.lanes import links_by_block
from navcore.terrain.grid import GridGraph
from navcore.terrain.window import Window

_SIDE = 16  # of a block, as in the shader
_TURNS = 6  # passes after which its two lists and three counts are all back in their first roles
_MOST_GROUPS = 8192  # Each takes as many blocks as it must.
_STORAGE = "STORAGE|COPY_SRC|COPY_DST"
_BINDINGS = "uniform", *["read-only-storage"] * 4, *["storage"] * 3


class GridOnDevice:
    """The costs of a grid's arcs, which stay on the device. Its calls raise whatever wgpu does."""

    def __init__(self, device: Any, grid: GridGraph) -> None:
        self._device, self._columns = device, grid.columns
        self._cells, self._arcs = grid.costs.shape
        self._costs = device.create_buffer_with_data(data=grid.costs, usage=_STORAGE)

    @staticmethod
    def fits(device: Any, grid: GridGraph) -> bool:
        return grid.costs.nbytes <= _largest_buffer(device)

    @property
    def most_fields(self) -> int:
        """How many `spread` may be given at once."""
        room = min(_largest_buffer(self._device), limits.BATCH_BYTES.value)
        return max(room // (4 * self._cells + 16), 1)

    def send(self, grid: GridGraph, windows: Iterable[Window]) -> None:
        """Bring the costs in some windows up to date."""
        for window in windows:
            for first in np.arange(window.top, window.bottom) * self._columns + window.left:
                costs = grid.costs[first : first + window.shape[1]]
                self._device.queue.write_buffer(self._costs, int(first) * 4 * self._arcs, costs)

    def spread(self, grid: GridGraph, sources: Ints) -> Any:
        """A buffer on the device with the field of each source, for the grid's way and links."""
        device, rows = self._device, self._cells // self._columns
        firsts, tails, heads, costs = links_by_block(grid, _SIDE)
        links = np.column_stack([tails, heads, costs.view(np.uint32)])
        items = len(sources) * (len(firsts) - 1)
        values, listed, work = (
            device.create_buffer(size=4 * words, usage=_STORAGE)
            for words in (len(sources) * self._cells, items, 4 + 2 * items)
        )
        # No buffer may be empty, so the links get one more.
        given = map(self._words, (firsts, np.append(links, (0, 0, 0)), sources))
        buffers = self._costs, *given, values, listed, work
        layout, (clear, seed, relax) = _pipelines(device, self._arcs)
        turns = []
        for turn in range(_TURNS):
            header = self._columns, rows, len(sources), grid.backwards, turn, 0
            bound = self._words(header, "UNIFORM"), *buffers
            entries = [{"binding": k, "resource": {"buffer": one}} for k, one in enumerate(bound)]
            turns.append(device.create_bind_group(layout=layout, entries=entries))
        groups = min(items, _MOST_GROUPS)
        self._submit([(clear, turns[-1]), (seed, turns[-1])], groups)
        # A front crosses a block in a pass, and a pass with nothing listed costs little.
        rounds = -(-max(rows, self._columns) // (_SIDE * _TURNS))
        while np.frombuffer(device.queue.read_buffer(work, 0, 4), np.uint32)[0]:
            check_cancelled()
            self._submit([(relax, turn) for turn in turns] * rounds, groups)
            rounds = -(-rounds // 2)
        return values

    def read(self, values: Any) -> Floats32:
        """(sources, cells) costs, from what `spread` gave."""
        fields = np.frombuffer(self._device.queue.read_buffer(values), np.float32)
        return fields.reshape(-1, self._cells)

    def _words(self, numbers: ArrayLike, usage: str = _STORAGE) -> Any:
        data = np.asarray(numbers).astype(np.uint32)
        return self._device.create_buffer_with_data(data=data, usage=usage)

    def _submit(self, steps: list[tuple[Any, Any]], groups: int) -> None:
        encoder = self._device.create_command_encoder()
        compute = encoder.begin_compute_pass()
        for pipeline, bindings in steps:
            compute.set_pipeline(pipeline)
            compute.set_bind_group(0, bindings)
            compute.dispatch_workgroups(groups)
        compute.end()
        self._device.queue.submit([encoder.finish()])


def _largest_buffer(device: Any) -> int:
    names = "max-storage-buffer-binding-size", "max-buffer-size"
    return int(min(device.limits[name] for name in names))


@functools.cache
def _pipelines(device: Any, arcs: int) -> tuple[Any, list[Any]]:
    """The layout of the shader's buffers, and its three entry points."""
    source = (files(__package__) / "relaxation.wgsl").read_text("utf-8")
    module = device.create_shader_module(code=f"const ARCS = {arcs}u;\n{source}")
    entries = [
        {"binding": number, "visibility": "COMPUTE", "buffer": {"type": kind}}
        for number, kind in enumerate(_BINDINGS)
    ]
    layout = device.create_bind_group_layout(entries=entries)
    whole = device.create_pipeline_layout(bind_group_layouts=[layout])
    return layout, [
        device.create_compute_pipeline(layout=whole, compute={"module": module, "entry_point": one})
        for one in ("clear", "seed", "relax")
    ]
