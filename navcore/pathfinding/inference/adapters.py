"""Finds the process's WebGPU device: any vendor's GPU, or an adapter in software."""

import contextlib
import functools
import os
import threading
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

_PREFERENCE = "DiscreteGPU", "IntegratedGPU", "Unknown", "CPU"
_BACKENDS = "Vulkan", "Metal", "D3D12"
_opening = threading.Lock()


class Adapter(NamedTuple):
    """An open device."""

    device: Any  # wgpu's
    name: str
    is_hardware: bool

    @property
    def largest_buffer(self) -> int:
        names = "max-storage-buffer-binding-size", "max-buffer-size"
        return int(min(self.device.limits[name] for name in names))


def best_adapter() -> Adapter | str:
    """The best that there is, or else the reason why there is none."""
    with _opening:
        adapter, process = _open()
    return adapter if process == os.getpid() else "a forked process cannot use its parent's GPU"


@functools.cache
def _open() -> tuple[Adapter | str, int]:
    if find_spec("wgpu") is None:
        return 'it needs the `gpu` extra: pip install ".[gpu]"', os.getpid()
    if "XDG_RUNTIME_DIR" not in os.environ:  # Mesa would look for a desktop, and complain.
        os.environ.setdefault("NODEVICE_SELECT", "1")
    try:
        # Mesa's OpenGL loads an LLVM for the whole process, on which torch's own then crashes.
        extras = import_module("wgpu.backends.wgpu_native.extras")
        with contextlib.suppress(RuntimeError):  # The program has already started wgpu itself.
            extras.set_instance_extras(backends=["Primary"])
        found = import_module("wgpu").gpu.enumerate_adapters_sync()
        found = [one for one in found if one.info["backend_type"] in _BACKENDS]
        if not found:
            return "no driver offers Vulkan, Metal or DirectX 12", os.getpid()
        best = min(found, key=lambda one: _PREFERENCE.index(one.info["adapter_type"]))
        is_hardware = best.info["adapter_type"].endswith("GPU")
        return Adapter(best.request_device_sync(), best.info["device"], is_hardware), os.getpid()
    except Exception as error:  # wgpu's errors share no narrower base.
        return " ".join(str(error).split())[:200], os.getpid()
