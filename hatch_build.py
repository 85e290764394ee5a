"""Puts prebuilt kernels in the wheel, if `pyproject.toml`'s hook is switched on."""

import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PrebuiltKernels(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # Its source may change, and the libraries would not.
            return
        sys.path[:0] = [self.root, str(Path(self.root, "bake"))]
        from navcore.jit.linker import build_libraries
        from navcore.progress import progress_bar

        self._scratch = tempfile.TemporaryDirectory()
        folder = Path(self._scratch.name, "libraries")
        with progress_bar() as report:
            build_libraries("navcore", folder, report)
        build_data["force_include"][str(folder)] = "navcore/jit/libraries"
        # The libraries use only Python's stable ABI.
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"cp311-abi3-{platform}")
