"""Where models run: on ONNX Runtime's CUDA provider if that really works, or else on the CPU."""

import contextlib
import functools
import io
import os
import threading
from collections import Counter
from collections.abc import Mapping
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navcore import checks
from navcore.errors import InputError

DEVICES = ("auto", "cpu", "cuda")
CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"

Arrays = Mapping[str, NDArray[Any]]

_ONLY_FATAL = 4
# TF32 keeps three digits, and an estimate has to tell neighbouring cells apart.
_OPTIONS = {CPU: {}, CUDA: {"use_tf32": "0", "arena_extend_strategy": "kSameAsRequested"}}
_faults: list[str] = []  # what the probe found, once it has run
_probing = threading.Lock()


class Device:
    """The device that a caller chose for one map's models, and counts of the work done on it."""

    def __init__(self, choice: str = "auto") -> None:
        self.choice = checks.choice(choice, DEVICES, "device")
        self.counts = Counter(inference_batches=0, inferred=0, cache_hits=0)
        self._uses_cuda = choice != "cpu"
        if choice == "cuda" and (fault := cuda_fault()):
            raise InputError(
                f"the device cuda cannot be used: {fault}. It needs an NVIDIA GPU, its driver and "
                "the `cuda` extra; the device auto falls back to the CPU"
            )

    @property
    def provider(self) -> str:
        return CUDA if self._uses_cuda and not cuda_fault() else CPU

    def fall_back(self) -> bool:
        """Give up CUDA after it has failed on a model. Returns whether the CPU may take over."""
        if self.choice == "auto":
            self._uses_cuda = False
        return self.choice == "auto"


class Session:
    """A graph with one output, on one provider. Its `resident` inputs are sent there only once.

    Each run takes one thread, and threads may share it. It raises whatever ONNX Runtime does.
    """

    def __init__(self, onnx: bytes, provider: str, resident: Arrays) -> None:
        runtime = _runtime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = _ONLY_FATAL
        self._session = runtime.InferenceSession(
            onnx, options, [(provider, _OPTIONS[provider])], enable_fallback=False
        )
        if provider not in self._session.get_providers():  # It is dropped if it fails to load.
            raise RuntimeError(f"ONNX Runtime could not load its {provider}")
        place = "cuda" if provider == CUDA else "cpu"
        self._resident = {
            name: runtime.OrtValue.ortvalue_from_numpy(array, place, 0)
            for name, array in resident.items()
        }
        self._output = self._session.get_outputs()[0].name
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def run(self, inputs: Arrays) -> NDArray[Any]:
        binding = self._session.io_binding()
        for name, value in self._resident.items():
            binding.bind_ortvalue_input(name, value)
        for name, array in inputs.items():
            binding.bind_cpu_input(name, array)
        binding.bind_output(self._output, "cpu")
        binding.synchronize_inputs()
        self._session.run_with_iobinding(binding)
        return np.asarray(binding.copy_outputs_to_cpu()[0])


def cuda_fault() -> str:
    """Why CUDA does not work, or "" if it does. The GPU build lists it even where there is none."""
    if not _faults:
        with _probing:  # Two probes at once could leave standard output redirected.
            _faults[:] = _faults or [_probe()]
    return _faults[0]


def _probe() -> str:
    if not has_runtime():
        return "this server was packaged without --cuda"
    runtime = _runtime()
    if CUDA not in runtime.get_available_providers():
        return "this build of ONNX Runtime has no CUDA provider"
    # A provider that fails to load reports to the process's own logger, and not a session's.
    runtime.set_default_logger_severity(_ONLY_FATAL)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            runtime.preload_dlls()
        example = Path(import_module("onnxruntime.datasets").get_example("mul_1.onnx"))
        Session(example.read_bytes(), CUDA, {"X": np.ones((3, 2), np.float32)}).run({})
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        return " ".join(str(error).split())[-200:] or type(error).__name__
    finally:
        runtime.set_default_logger_severity(2)
    return ""


def _runtime() -> Any:
    # ONNX Runtime's official builds report usage over the network unless this is set.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    if not has_runtime():
        raise InputError("this server runs no models; package it again with --models")
    return import_module("onnxruntime")


@functools.cache
def has_runtime() -> bool:
    """A packaged server has ONNX Runtime only if it was asked for."""
    return find_spec("onnxruntime") is not None
