"""One heuristic model of one map. docs/map-format.md describes its graph's inputs and output."""

import copy
import functools
import itertools
import os
import threading
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from navcore import limits
from navcore.arrays import Floats, Floats32, Ints
from navcore.errors import MapError
from navcore.pathfinding.inference.device import CPU, CUDA, Device, Session
from navcore.storage.manifest import ModelInfo
from navcore.terrain.paging import Paged

# Raise this when the inputs or outputs of the ONNX graph change their meaning.
FEATURE_VERSION = "1"

_RUN_BYTES = 12 << 20  # Larger runs leave the CPU's cache. It has not been tuned for WebGPU.
_WORK_PER_RUN = 400


class InferenceChunk(NamedTuple):
    """A part of a batch that is small enough for one call of ONNX Runtime."""

    rows: slice
    columns: slice
    work: int


class Model:
    """Infers a row of values for each key, which names a search's target and direction.

    A dense model's row has an estimate for each cell. Any other's has a weight for each landmark.
    `table` has the model's features of each cell.
    """

    def __init__(
        self,
        onnx: bytes,
        table: NDArray[Any] | Paged[np.uint16],
        info: ModelInfo,
        profile: str,
        device: Device,
    ) -> None:
        self.info, self.device, self.size = info, device, len(onnx)
        self.width = table.shape[0 if info.dense else 1]
        self._onnx, self._table = onnx, table
        self._resident = {"table": table[:]} if info.dense else {}
        self._identity = {**info.identity, "profile": profile, "features": FEATURE_VERSION}
        self._sessions: dict[tuple[int, str], Session] = {}
        self._opening = threading.Lock()

    @property
    def batch_size(self) -> int:
        """The most keys whose rows fit the memory allowed for one batch."""
        return max(1, limits.BATCH_BYTES.value // (4 * self.width))

    @property
    def provider(self) -> str:
        return self.device.provider_for(self.info.dense)

    @functools.cached_property
    def on_cpu(self) -> "Model":
        """The same model for a world, whose results must not depend on a GPU's rounding."""
        twin = copy.copy(self)
        twin.device = Device("cpu")
        twin.device.counts = self.device.counts
        return twin

    def keys(self, nodes: Ints, backward: bool = False) -> Ints:
        return 2 * nodes + int(backward and not self.info.symmetric)

    def runs(self, count: int) -> list[InferenceChunk]:
        """Cut a batch of this many keys to the memory that a run may use."""
        provider, info = self.provider, self.info
        memory = limits.BATCH_BYTES.value
        memory = memory if provider == CUDA else min(memory, _RUN_BYTES)
        most = max(memory // info.bytes_per_value, 1)
        spans = _spans(self.width, most if info.dense else self.width)
        rate = info.work_per_value
        return [
            InferenceChunk(
                rows, columns, _WORK_PER_RUN + int(rate * _length(rows) * _length(columns))
            )
            for rows in _spans(count, max(most // self.width, 1))
            for columns in spans
        ]

    def infer(self, keys: Ints, columns: slice) -> Floats32:
        provider = self.provider
        try:
            values = self._values(provider, keys, columns)
        except MapError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            if provider != CPU and self.device.fall_back():
                return self.infer(keys, columns)
            raise MapError(
                f"the heuristic model failed on the {provider}: {str(error)[:200]}"
            ) from None
        if values.shape != (len(keys), _length(columns)) or values.dtype != np.float32:
            raise MapError("the heuristic model's output does not fit this map; bake it again")
        return values

    def warm_up(self) -> None:
        """Load and check the graph now, so that no step has to."""
        if (os.getpid(), self.provider) not in self._sessions:
            self.infer(np.zeros(1, np.int64), slice(0, 1 if self.info.dense else self.width))

    def _values(self, provider: str, keys: Ints, columns: slice) -> NDArray[Any]:
        inputs: dict[str, NDArray[Any]] = {
            "ends": self._table[keys >> 1].astype(np.float32),
            "backward": (keys & 1).astype(np.float32),
        }
        if self.info.dense:
            inputs["cells"] = np.arange(columns.start, columns.stop, dtype=np.int64)
        return self._session(provider).run(inputs)

    def _session(self, provider: str) -> Session:
        key = os.getpid(), provider  # A session does not survive a fork.
        if key not in self._sessions:
            with self._opening:
                self._sessions[key] = self._sessions.get(key) or self._open(provider)
        return self._sessions[key]

    def _open(self, provider: str) -> Session:
        session = Session(self._onnx, provider, self._resident)
        for field, expected in self._identity.items():
            if session.metadata.get(field) != expected:
                raise MapError(
                    f"the heuristic model does not belong here: it names the {field} "
                    f"{session.metadata.get(field, '')[:80]!r}, not {expected[:80]!r}; "
                    "bake the map again"
                )
        return session


def coordinates(points: Floats, map_id: int) -> Floats32:
    """A dense model's features of some nodes: the map's id, and x, y and z in local metres."""
    return np.column_stack([np.full(len(points), map_id), np.nan_to_num(points)]).astype(np.float32)


def _spans(length: int, most: int) -> list[slice]:
    """Cut a range evenly, since ONNX Runtime rounds a run of one value differently from others."""
    count = -(-length // most)
    edges = [length * part // max(count, 1) for part in range(count + 1)]
    return [slice(*ends) for ends in itertools.pairwise(edges)]


def _length(span: slice) -> int:
    return int(span.stop - span.start)
