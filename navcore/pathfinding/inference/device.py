"""Where models and batches of fields run: on a GPU if that really works, or else on the CPU."""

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
from navcore.pathfinding.inference.adapters import Adapter, best_adapter

DEVICES = "auto", "cpu", "cuda", "gpu"
CPU, CUDA, WEBGPU = "CPUExecutionProvider", "CUDAExecutionProvider", "WebGpuExecutionProvider"

Arrays = Mapping[str, NDArray[Any]]

_ONLY_FATAL = 4
# TF32 keeps three digits, and an estimate has to tell neighbouring cells apart.
_OPTIONS = {CPU: {}, CUDA: {"use_tf32": "0", "arena_extend_strategy": "kSameAsRequested"}}
# In cells of fields: so many take a core as long as opening a GPU does, and as one use of it.
_WORTH_OPENING, _WORTH_A_GPU = 150_000_000, 100_000
_faults: dict[str, str] = {}  # by provider: what its probe found
_probing = threading.Lock()
_on_webgpu = threading.Lock()  # All of that provider's sessions share one queue.


class Device:
    """The device that a caller chose for one map, and counts of the inference done on it."""

    def __init__(self, choice: str = "auto") -> None:
        self.choice = checks.choice(choice, DEVICES, "device")
        self.counts = Counter(inference_batches=0, inferred=0, cache_hits=0)
        self._infers_on_gpu = self._spreads_on_gpu = choice != "cpu"
        self._cells_spread = 0
        if choice == "cuda" and (fault := fault_of(CUDA)):
            raise InputError(
                f"the device cuda cannot be used: {fault}. It needs an NVIDIA GPU, its driver and "
                "the `cuda` extra; the device auto falls back to the CPU"
            )
        if choice == "gpu" and isinstance(reason := best_adapter(), str):
            raise InputError(
                f"the device gpu cannot be used: {reason}; the device auto falls back to the CPU"
            )

    @classmethod
    def for_baking(cls, choice: str) -> "Device":
        """It runs models on the CPU, so that their trials do not depend on a GPU's rounding."""
        device = cls("auto" if choice == "cuda" else choice)
        device._infers_on_gpu = False
        return device

    def provider_for(self, is_dense: bool) -> str:
        """Any but a dense model is too small to gain by a GPU, and takes one only on demand."""
        if not self._infers_on_gpu or (self.choice == "auto" and not is_dense):
            return CPU
        if not fault_of(CUDA):
            return CUDA
        return WEBGPU if self.choice == "gpu" and not fault_of(WEBGPU) else CPU

    def fall_back(self) -> bool:
        """Give up the GPU after it has failed on a model. Returns whether the CPU may take over."""
        if self.choice == "auto":
            self._infers_on_gpu = False
        return self.choice == "auto"

    def adapter_for(self, cells: int) -> Adapter | None:
        """Where to spread fields that have so many cells in all, if not on the CPU."""
        self._cells_spread += cells
        is_worth = cells >= _WORTH_A_GPU and self._cells_spread >= _WORTH_OPENING
        is_wanted = self.choice == "gpu" or (self._spreads_on_gpu and is_worth)
        adapter = best_adapter() if is_wanted else None
        if isinstance(adapter, Adapter) and (self.choice == "gpu" or adapter.is_hardware):
            return adapter
        return None

    def give_up_adapter(self) -> bool:
        """After it has failed on fields. Returns whether the CPU may take over."""
        self._spreads_on_gpu = False
        return self.choice != "gpu"


class Session:
    """A graph with one output, on one provider. Its `resident` inputs go to CUDA only once.

    Each run takes one thread, and threads may share it. It raises whatever ONNX Runtime does.
    """

    def __init__(self, onnx: bytes, provider: str, resident: Arrays) -> None:
        runtime = _runtime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = _ONLY_FATAL
        self._turn = _on_webgpu if provider == WEBGPU else contextlib.nullcontext()
        if provider == WEBGPU:
            options.add_provider_for_devices(_webgpu_devices()[:1], {})
        providers = None if provider == WEBGPU else [(provider, _OPTIONS[provider])]
        with self._turn:
            self._session = runtime.InferenceSession(
                onnx, options, providers, enable_fallback=False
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
        with self._turn:
            return self._run(inputs)

    def _run(self, inputs: Arrays) -> NDArray[Any]:
        binding = self._session.io_binding()
        for name, value in self._resident.items():
            binding.bind_ortvalue_input(name, value)
        for name, array in inputs.items():
            binding.bind_cpu_input(name, array)
        binding.bind_output(self._output, "cpu")
        binding.synchronize_inputs()
        self._session.run_with_iobinding(binding)
        return np.asarray(binding.copy_outputs_to_cpu()[0])


def fault_of(provider: str) -> str:
    """Why a provider does not work, or "" if it does. Builds list CUDA even where there is none."""
    if provider not in _faults:
        with _probing:  # Two probes at once could leave standard output redirected.
            if provider not in _faults:
                _faults[provider] = _probe(provider)
    return _faults[provider]


def _probe(provider: str) -> str:
    if not has_runtime():
        return "this server was packaged without --cuda"
    runtime = _runtime()
    if provider == CUDA and CUDA not in runtime.get_available_providers():
        return "this build of ONNX Runtime has no CUDA provider"
    # A provider that fails to load reports to the process's own logger, and not a session's.
    runtime.set_default_logger_severity(_ONLY_FATAL)
    try:
        if provider == CUDA:
            with contextlib.redirect_stdout(io.StringIO()):
                runtime.preload_dlls()
        example = Path(import_module("onnxruntime.datasets").get_example("mul_1.onnx"))
        Session(example.read_bytes(), provider, {"X": np.ones((3, 2), np.float32)}).run({})
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        return " ".join(str(error).split())[-200:] or type(error).__name__
    finally:
        runtime.set_default_logger_severity(2)
    return ""


@functools.cache
def _webgpu_devices() -> list[Any]:
    runtime, plugin = _runtime(), import_module("onnxruntime_ep_webgpu")
    runtime.register_execution_provider_library("webgpu", plugin.get_library_path())
    return [one for one in runtime.get_ep_devices() if one.ep_name == WEBGPU]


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
