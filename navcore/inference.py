"""Heuristic maps from an ONNX model, for a batch of goals at a time."""

import os
from typing import Any

from navcore import limits
from navcore.arrays import Floats32, Ints
from navcore.errors import MapError
from navcore.storage.manifest import ModelInfo

# Raise this when the inputs or outputs of the ONNX graph change their meaning.
FEATURE_VERSION = "1"


class Model:
    """A graph from `goals` (G) and `anchors` (A, nodes) to `maps` (G, nodes)."""

    def __init__(self, onnx: bytes, anchors: Floats32, info: ModelInfo, profile: str) -> None:
        self.info = info
        self._onnx, self._anchors = onnx, anchors
        self._identity = {**info.identity, "profile": profile, "features": FEATURE_VERSION}
        self._sessions: dict[tuple[int, int], Any] = {}

    @property
    def batch_size(self) -> int:
        """The most goals whose maps fit the memory allowed for one inference."""
        return max(1, limits.BATCH_BYTES.value // self._anchors[0].nbytes)

    def infer(self, goals: Ints, threads: int) -> Floats32:
        if not len(goals):
            return self._anchors[:0].copy()
        key = os.getpid(), threads  # A session's threads do not survive a fork.
        if key not in self._sessions:
            self._sessions[key] = self._open(threads)
        try:
            maps: Floats32 = self._sessions[key].run(
                ["maps"], {"goals": goals, "anchors": self._anchors}
            )[0]
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise MapError(f"the heuristic model failed: {str(error)[:200]}") from None
        if maps.shape != (len(goals), self._anchors.shape[1]) or maps.dtype != self._anchors.dtype:
            raise MapError("the heuristic model's output does not fit this map; bake it again")
        return maps

    def _open(self, threads: int) -> Any:
        # ONNX Runtime's official builds report usage over the network unless this is set.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        options.enable_cpu_mem_arena = False  # It would keep the largest batch's memory for good.
        # Spinning workers would take the cores from the searches that come next.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            session = onnxruntime.InferenceSession(self._onnx, options, ["CPUExecutionProvider"])
        except Exception as error:
            raise MapError(f"the heuristic model cannot be loaded: {str(error)[:200]}") from None
        stated = session.get_modelmeta().custom_metadata_map
        for field, expected in self._identity.items():
            if stated.get(field) != expected:
                raise MapError(
                    f"the heuristic model does not belong here: it names the {field} "
                    f"{stated.get(field)!r}, not {expected!r}; bake the map again"
                )
        return session
