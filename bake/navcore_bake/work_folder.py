"""Keeps a large bake's work on disk, so that it needs little memory and resumes after a kill."""

import contextlib
import gc
import shutil
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, overload

import numpy as np
from filelock import FileLock
from numpy.typing import DTypeLike, NDArray

from navcore.arrays import Bytes
from navcore.internal.search import TASKS_AT_ONCE, Arrays, Workshop
from navcore.progress import Report
from navcore.storage.archive import NPY_HEADERS, Content
from navcore.storage.drafts import drafting
from navcore.storage.memory import release
from navcore.threads import available, spread
from navcore_tools.workers.pool import Pool
from navcore_tools.workers.tasks import Task, TaskContext

_DONE = "done"
# Where each step of a graph's bake begins and ends, as shares of its time.
_STEPS = {
    "costs": (0.0, 0.05),
    "tiles": (0.05, 0.5),
    "landmark trials": (0.5, 0.6),
    "landmarks": (0.6, 0.8),
    "junctions": (0.8, 0.85),
    "highways": (0.85, 1.0),
}


class WorkFolder:
    """A hidden folder beside a map, which is made on first use and stays until a bake succeeds."""

    def __init__(self, output: Path, pool: Pool) -> None:
        self._path, self._pool = output.with_name(f".{output.name[:200]}.work"), pool
        self._held = contextlib.ExitStack()
        self._is_held, self.resumed = False, 0  # how many tasks an earlier bake had done

    def __enter__(self) -> "WorkFolder":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._held.close()
        if self._is_held and (error is None or not any(self._path.rglob(_DONE))):
            gc.collect()  # Windows removes no file that a dropped graph still maps.
            shutil.rmtree(self._path, ignore_errors=True)

    def workshop(self, stage: str, key: str, report: Report) -> Workshop:
        """For one stage. What was made from other inputs than its key names is thrown away."""
        if not self._is_held:
            self._path.mkdir(parents=True, exist_ok=True)
            self._held.enter_context(FileLock(self._path / "lock"))
            self._is_held = True
        folder = self._path / stage / key[:16]
        for other in folder.parent.glob("*"):
            if other != folder:
                shutil.rmtree(other, ignore_errors=True)
        return _DiskWorkshop(self, folder, self._pool, report)


class _Results(Sequence[Arrays]):
    """The results of a step's tasks. Each is mapped only for as long as it is in use."""

    def __init__(self, folder: Path, count: int) -> None:
        self._folder, self._count = folder, count

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, task: int) -> Arrays: ...
    @overload
    def __getitem__(self, task: slice) -> Sequence[Arrays]: ...
    def __getitem__(self, task: Any) -> Any:
        files = (self._folder / str(range(self._count)[task])).glob("*.npy")
        with NPY_HEADERS:
            return {file.stem: np.asarray(np.load(file, "r")) for file in files}

    def missing(self) -> list[int]:
        return [one for one in range(self._count) if not (self._folder / str(one) / _DONE).exists()]

    def keep(self, task: int, arrays: Arrays) -> None:
        for name, array in arrays.items():
            with drafting(self._folder / str(task) / f"{name}.npy") as file:
                np.save(file, array)
        (self._folder / str(task) / _DONE).touch()


class _DiskWorkshop(Workshop):
    def __init__(self, owner: WorkFolder, folder: Path, pool: Pool, report: Report) -> None:
        super().__init__()
        self._owner, self._folder, self._pool, self._report = owner, folder, pool, report
        self._files: dict[int, Path] = {}  # by their arrays' addresses
        self._count = 0

    def run(self, step: str, task: Callable[[int], Arrays], count: int) -> Sequence[Arrays]:
        results, missing, keep = self._begin(step, count)
        threads = min(available(), TASKS_AT_ONCE)
        spread(lambda place: keep(missing[place], task(missing[place])), len(missing), threads)
        return results

    def share(
        self,
        step: str,
        work: Callable[..., Arrays],
        arguments: Callable[[int], tuple[Any, ...]],
        count: int,
    ) -> Sequence[Arrays]:
        results, missing, keep = self._begin(step, count)
        tasks = ((task, Task(partial(_perform, work, arguments(task)))) for task in missing)
        for task, reply in self._pool.run(tasks):
            keep(task, reply.result())
        return results

    def array(self, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        array = np.asarray(np.lib.format.open_memmap(path := self._new_file(), "w+", dtype, shape))
        self._files[array.ctypes.data] = path
        return array

    def finished(self, array: NDArray[Any]) -> Content:
        if (path := self._files.pop(array.ctypes.data, None)) is None:
            return array
        release(array)
        return path

    def joined(self, parts: Iterable[Bytes]) -> Content:
        with (path := self._new_file()).open("wb") as file:
            file.writelines(part.data for part in parts)
        return path

    def _new_file(self) -> Path:
        self._count += 1
        return self._folder / f"member-{self._count}"

    def _begin(
        self, step: str, count: int
    ) -> tuple[_Results, list[int], Callable[[int, Arrays], None]]:
        """A step's results, the tasks that are left, and a function that keeps each one's."""
        results = _Results(self._folder / step, count)
        left, (first, last) = set(missing := results.missing()), _STEPS[step]
        self._owner.resumed += count - len(missing)

        def report() -> None:
            done = count - len(left)
            self._report(f"{step}, {done} of {count}", first + (last - first) * done / count)

        def keep(task: int, arrays: Arrays) -> None:
            results.keep(task, arrays)
            left.discard(task)
            report()

        report()
        return results, missing, keep


def _perform(
    work: Callable[..., Arrays], arguments: tuple[Any, ...], context: TaskContext
) -> Arrays:
    return work(*arguments, context.threads)
