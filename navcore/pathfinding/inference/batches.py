"""Batches of inference: without repeats, cached, and sliced by a budget of work."""

import threading
from collections import OrderedDict

import numpy as np

from navcore import limits
from navcore.arrays import Floats32, Ints
from navcore.pathfinding.inference.device import CPU
from navcore.pathfinding.inference.model import Model
from navcore.threads import Future, spread

_BYTES_PER_ENTRY = 300  # beside its values


class InferenceCache:
    """The rows of model output used most recently, for one revision of a map. It is thread-safe."""

    def __init__(self) -> None:
        self._rows = OrderedDict[tuple[Model, int], Floats32]()
        self._revision = self._bytes = 0
        self._lock = threading.Lock()

    def fetch(self, model: Model, revision: int, keys: Ints, values: Floats32) -> Ints:
        """Copy the cached rows into `values`, and return the indices of the missing keys."""
        missing = []
        with self._lock:
            if revision != self._revision:
                self._rows.clear()
                self._revision, self._bytes = revision, 0
            for place, key in enumerate(keys.tolist()):
                if (model, key) in self._rows:
                    self._rows.move_to_end((model, key))
                    values[place] = self._rows[model, key]
                else:
                    missing.append(place)
            model.device.counts.update(
                inference_batches=int(bool(missing)),
                inferred=len(missing),
                cache_hits=len(keys) - len(missing),
            )
        return np.array(missing, np.int64)

    def store(self, model: Model, revision: int, keys: Ints, places: Ints, rows: Floats32) -> None:
        most, size = limits.CACHE_BYTES.value, 4 * model.width + _BYTES_PER_ENTRY
        with self._lock:
            for place in places[: most // size if revision == self._revision else 0].tolist():
                entry = model, int(keys[place])
                self._bytes += size * (entry not in self._rows)
                self._rows[entry] = rows[place].copy()
            while self._bytes > most:
                self._bytes -= self._rows.popitem(last=False)[1].nbytes + _BYTES_PER_ENTRY


class Inference:
    """One batch of inference, for a (queries, ends) array of keys. A negative key needs nothing.

    `values` has a row for each of `keys`, and they are filled in the order of the queries. A query
    may be searched once `progress` has reached its entry in `turns`.
    """

    def __init__(self, model: Model, wanted: Ints, cache: InferenceCache, revision: int) -> None:
        self.keys, firsts = np.unique(wanted[wanted >= 0], return_index=True)
        self.values = np.empty((len(self.keys), model.width), np.float32)
        self._model, self._wanted, self._cache, self._revision = model, wanted, cache, revision
        missing = cache.fetch(model, revision, self.keys, self.values)
        self._missing = missing[np.argsort(firsts[missing])]
        self._runs = model.runs(len(missing))
        self.progress = 0  # the runs that have been paid for
        self._ahead: Future | None = None
        self._carried_out = 0  # the runs that are finished, or will be once `_ahead` is

    @property
    def turns(self) -> Ints:
        by_row = np.zeros(len(self.keys) + 1, np.int64)  # The last is for negative keys.
        for number, run in enumerate(self._runs):
            by_row[self._missing[run.rows]] = number + 1
        rows = np.where(self._wanted >= 0, np.searchsorted(self.keys, self._wanted), -1)
        return np.asarray(by_row[rows].max(axis=1))

    @property
    def done(self) -> bool:
        return self.progress == len(self._runs)

    @property
    def is_running(self) -> bool:
        """Whether a background thread is inferring for this batch."""
        return self._ahead is not None and self._ahead.is_under_way

    def finish(self, threads: int) -> None:
        """Infer everything at once, in place of calls to `advance`."""
        threads = threads if self._model.provider == CPU else 1
        spread(lambda index: self._carry_out(index, index + 1), len(self._runs), threads)
        self._reach(len(self._runs))

    def advance(self, budget: int) -> int:
        """Do about this much work, unless `work_ahead` has. Returns how much it was."""
        first, stop = self.progress, self._stop_after(budget)
        ahead, self._ahead = self._ahead, None
        if ahead is not None and not ahead.wait():
            self._carried_out = first  # If it failed, it will do so again here, and say why.
        self._carry_out(max(first, self._carried_out), stop)
        self._reach(stop)
        return sum(run.work for run in self._runs[first:stop])

    def work_ahead(self, budget: int) -> None:
        """Have another thread begin what `advance` would next do with this budget."""
        first, stop = max(self.progress, self._carried_out), self._stop_after(budget)
        if self._ahead is None and first < stop:
            self._ahead, self._carried_out = Future(lambda: self._carry_out(first, stop)), stop

    def abandon(self) -> None:
        if self._ahead is not None:
            self._ahead.wait()  # Its thread counts against the caller's.

    def _stop_after(self, budget: int) -> int:
        """The number of runs done once this budget is spent. At least one more always goes."""
        for stop in range(self.progress, len(self._runs)):
            budget -= self._runs[stop].work
            if budget < 0:
                return max(stop, self.progress + 1)
        return len(self._runs)

    def _carry_out(self, first: int, stop: int) -> None:
        for rows, columns, _ in self._runs[first:stop]:
            places = self._missing[rows]
            self.values[places, columns] = self._model.infer(self.keys[places], columns)

    def _reach(self, stop: int) -> None:
        runs, self.progress = self._runs[self.progress : stop], stop
        for rows, columns, _ in runs:
            if columns.stop == self._model.width:
                places = self._missing[rows]
                self._cache.store(self._model, self._revision, self.keys, places, self.values)
