"""Fields on a WebGPU device. They have the same bits as those of `lanes`."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navcore.arrays import Floats32, Ints
from navcore.cancellation import check_cancelled
from navcore.pathfinding.fields.inflows import Links, Sources, by_heads, links_by_block
from navcore.pathfinding.fields.tracing import LEVEL_SHARE, MOST_LEVEL_STEPS, Paths, with_room
from navcore.terrain.grid import COLUMN_STEPS, ROW_STEPS, GridGraph
from navcore.threads import spread

STORAGE = "STORAGE|COPY_SRC|COPY_DST"
_SIDE, _THREADS = 16, 64  # of a block and a workgroup, as in the shader
_TURNS = 6  # passes after which its two lists and three counts are all back in their first roles
_MOST_GROUPS = 8192  # Each takes as many blocks as it must.
_BYTES_AT_ONCE = 64 << 20  # that are read back
_BINDINGS = "uniform", *["read-only-storage"] * 4, *["storage"] * 3
_SHADERS = {"relaxation.wgsl": ("clear", "seed", "relax"), "reading.wgsl": ("pick", "trace")}
_LAST = 2**32 - 1, 2**32 - 1, 0  # ends a list of links or entries, so that no buffer is empty


class Buffers(NamedTuple):
    costs: Any  # of the grid's arcs
    values: Any  # with room for the fields, or more


class FieldsOnDevice:
    """Fields that are spread at once, and stay there. Any call raises whatever wgpu does."""

    def __init__(
        self, device: Any, grid: GridGraph, buffers: Buffers, sources: Sources, threads: int = 1
    ) -> None:
        self._device, self._grid, self._threads = device, grid, threads
        self._costs, self._values = buffers
        self._layout, self._pipelines = _pipelines(device, grid.costs.shape[1])
        self._count, self._links = sources.field_count, links_by_block(grid, _SIDE)
        self._spread(sources)

    def read(self, rows: Ints, out: Floats32) -> None:
        size = 4 * len(self._grid.costs)
        most = min(max(_BYTES_AT_ONCE // size, 1), len(rows))
        stage = self._device.create_buffer(size=most * size, usage="MAP_READ|COPY_DST")
        for first in range(0, len(rows), most):
            some, encoder = rows[first : first + most], self._device.create_command_encoder()
            encoder.copy_buffer_to_buffer(self._values, first * size, stage, 0, len(some) * size)
            self._device.queue.submit([encoder.finish()])
            stage.map_sync("READ")
            _copy_rows(stage.read_mapped(copy=False), size // 4, some, out, self._threads)
            stage.unmap()
        stage.destroy()

    def pick(self, cells: Ints) -> Floats32:
        if not (count := self._count * len(cells)):
            return np.zeros((self._count, 0), np.float32)
        unused, found = self._words(_LAST), self._room(count)
        given = unused, unused, self._words(cells)
        self._submit([("pick", self._bind(len(cells), *given, found, self._room(1)))], count)
        return self._read(found).view(np.float32).reshape(self._count, -1)

    def trace(self, fields: Ints, leaves: Ints) -> Paths:
        given = self._list(by_heads(self._links)), self._entries(fields, leaves)
        found = self._room(2 * len(leaves) + 2)

        def run(firsts: ArrayLike, nodes: Any) -> None:
            bindings = self._bind(len(leaves), *given, self._words(firsts), found, nodes)
            self._submit([("trace", bindings)], len(leaves))

        run(np.zeros(len(leaves) + 1), self._room(1))
        lengths, costs = self._read(found).reshape(-1, 2)[:-1].T
        paths = with_room(lengths.astype(np.int64), costs.copy().view(np.float32))
        run(np.append(paths.firsts, len(paths.nodes)), nodes := self._room(len(paths.nodes) + 1))
        paths.nodes[:] = self._read(nodes)[:-1]
        return paths

    def _spread(self, sources: Sources) -> None:
        items = self._count * (len(self._links.firsts) - 1)
        given = (
            self._list(self._links),
            self._entries(*sources[1:]),
            self._words(self._links.firsts),
        )
        listed, work = self._room(items), self._room(4 + 2 * items)
        turns = [self._bind(items, *given, listed, work, turn=turn) for turn in range(_TURNS)]
        steps = [("clear", turns[-1]), ("seed", turns[-1])]
        # A front crosses a block in a pass, and a pass with nothing listed costs little.
        longest = max(len(self._grid.costs) // self._grid.columns, self._grid.columns)
        rounds = -(-3 * longest // (2 * _SIDE * _TURNS))
        while steps or self._read(work, 4)[0]:
            check_cancelled()
            self._submit(steps + [("relax", turn) for turn in turns] * rounds, items * _THREADS)
            steps, rounds = [], -(-rounds // 2)

    def _bind(self, items: int, *buffers: Any, turn: int = 0) -> Any:
        """The shaders' bindings, given the three before `values` and the two after it."""
        grid = self._grid
        header = grid.columns, len(grid.costs) // grid.columns, items, grid.backwards, turn, 0
        uniform = self._words(header, "UNIFORM")
        bound = uniform, self._costs, *buffers[:3], self._values, *buffers[3:]
        entries: Any = [{"binding": k, "resource": {"buffer": one}} for k, one in enumerate(bound)]
        entries[5]["resource"]["size"] = 4 * self._count * len(grid.costs)
        return self._device.create_bind_group(layout=self._layout, entries=entries)

    def _list(self, links: Links) -> Any:
        rows = np.column_stack([links.tails, links.heads, links.costs.view(np.uint32)])
        return self._words(np.append(rows, _LAST))

    def _entries(self, fields: Ints, cells: Ints) -> Any:
        return self._words(np.append(np.column_stack([fields, cells]), _LAST[:2]))

    def _words(self, numbers: ArrayLike, usage: str = STORAGE) -> Any:
        data = np.asarray(numbers).astype(np.uint32)
        return self._device.create_buffer_with_data(data=data, usage=usage)

    def _room(self, words: int) -> Any:
        return self._device.create_buffer(size=4 * words, usage=STORAGE)

    def _read(self, buffer: Any, size: int | None = None) -> NDArray[np.uint32]:
        return np.frombuffer(self._device.queue.read_buffer(buffer, 0, size), np.uint32)

    def _submit(self, steps: list[tuple[str, Any]], threads: int) -> None:
        encoder = self._device.create_command_encoder()
        compute = encoder.begin_compute_pass()
        for name, bindings in steps:
            compute.set_pipeline(self._pipelines[name])
            compute.set_bind_group(0, bindings)
            compute.dispatch_workgroups(min(-(-threads // _THREADS), _MOST_GROUPS))
        compute.end()
        self._device.queue.submit([encoder.finish()])


def _copy_rows(mapped: memoryview, width: int, rows: Ints, out: Floats32, threads: int) -> None:
    """New memory is slow to touch, so the threads share that."""
    fields = np.frombuffer(mapped, np.float32).reshape(-1, width)[:, : out.shape[1]]

    def copy(part: int) -> None:
        for place in range(part * len(rows) // threads, (part + 1) * len(rows) // threads):
            out[rows[place]] = fields[place]

    spread(copy, threads, min(threads, len(rows)))


@functools.cache
def _pipelines(device: Any, arcs: int) -> tuple[Any, dict[str, Any]]:
    """The layout of the shaders' buffers, and their entry points."""
    import jinja2  # Few programs need it.

    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, ""))
    facts = {"level_share": LEVEL_SHARE, "most_level_steps": MOST_LEVEL_STEPS}
    steps = list(zip(COLUMN_STEPS, ROW_STEPS, strict=True))[:arcs]
    entries = [
        {"binding": number, "visibility": "COMPUTE", "buffer": {"type": kind}}
        for number, kind in enumerate(_BINDINGS)
    ]
    layout, pipelines = device.create_bind_group_layout(entries=entries), {}
    whole = device.create_pipeline_layout(bind_group_layouts=[layout])
    for file, names in _SHADERS.items():
        code = templates.get_template(file).render(facts, steps=steps)
        module = device.create_shader_module(code=code)
        for name in names:
            stage = {"module": module, "entry_point": name}
            pipelines[name] = device.create_compute_pipeline(layout=whole, compute=stage)
    return layout, pipelines
