"""Runs the steps of a bake, and copies from the previous map those whose inputs are the same."""

import contextlib
import hashlib
import io
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

import navcore
from navcore.storage.archive import NPY_HEADERS, Archive, Content, Scalar, Writer
from navcore.storage.manifest import Manifest, StageInfo
from navcore_bake.fingerprint import code_fingerprint

Info = TypeVar("Info")
Parts = dict[str, Content]


def key_for(name: str, inputs: object) -> str:
    return hashlib.sha256(msgspec.json.encode([code_fingerprint(), name, inputs])).hexdigest()


class Stages:
    """The stages of one bake.

    It also serves as the `Members` of the unfinished map, so that a stage can run the runtime on
    what earlier ones made.
    """

    def __init__(self, writer: Writer, previous: Path) -> None:
        self.done: dict[str, StageInfo] = {}
        self.reused: list[str] = []
        self._writer = writer
        self._parts: Parts = {}
        self._previous: Archive | None = None
        with contextlib.suppress(navcore.MapError):
            self._previous = Archive(previous)

    def run(
        self, name: str, inputs: object, info: type[Info], make: Callable[[], tuple[Info, Parts]]
    ) -> Info:
        """Call `make`, or copy the stage from the previous map if its inputs are unchanged.

        `inputs` is all that the stage depends on, with earlier stages named by their keys.
        """
        key = key_for(name, inputs)
        summary, parts = f"stages/{name}.json", self._earlier_parts(name, key)
        if parts is None:
            result, parts = make()
            parts[summary] = msgspec.json.encode(result)
        else:
            self.reused.append(name)
        for member, content in parts.items():
            self._writer.add(member, content)
        self._parts |= parts
        self.done[name] = StageInfo(key, list(parts))
        return msgspec.json.decode(self.read(summary), type=info)

    @property
    def previous(self) -> Manifest | None:
        return None if self._previous is None else self._previous.manifest

    def keep(self, name: str) -> bool:
        """Copy a stage that has no key from the previous map, if that has it whole."""
        parts = self._earlier_parts(name, "")
        if parts is not None:
            for member, content in parts.items():
                self._writer.add(member, content)
            self.done[name] = StageInfo("", list(parts))
            self.reused.append(name)
        return parts is not None

    def key(self, name: str) -> str:
        return self.done[name].key

    def release(self, name: str) -> None:
        """Free the memory of a stage that no later one needs."""
        for member in self.done[name].members:
            del self._parts[member]

    def close(self) -> None:
        """Let go of the previous map, so that Windows can replace it in one step."""
        self._parts = {}
        if self._previous is not None:
            self._previous.close()

    def read(self, name: str) -> memoryview:
        content = self._parts[name]
        assert not isinstance(content, np.ndarray)
        return memoryview(content.read_bytes() if isinstance(content, Path) else content)

    def array(self, name: str, dtype: type[Scalar], shape: tuple[int, ...]) -> NDArray[Scalar]:
        array = self.editable(name, dtype, shape)
        array.flags.writeable = False  # As in a loaded map, so both use the same compiled kernels.
        return array

    def editable(self, name: str, dtype: type[Scalar], shape: tuple[int, ...]) -> NDArray[Scalar]:
        """A member as a writable array. It is not a copy, since a bake makes no edits."""
        content = self._parts[name]
        with NPY_HEADERS:
            if isinstance(content, Path):
                content = self._parts[name] = np.load(content, "c")
            elif not isinstance(content, np.ndarray):
                content = self._parts[name] = np.load(io.BytesIO(content))
        return np.asarray(content, dtype).reshape(shape)

    def _earlier_parts(self, name: str, key: str) -> Parts | None:
        if self._previous is None:
            return None
        stage = self._previous.manifest.stages.get(name)
        if stage is None or stage.key != key:
            return None
        try:
            return {member: self._previous.read(member) for member in stage.members}
        except navcore.MapError:
            return None
