"""Whatever state the kernels' cache is in, they give the right answer, and it heals."""

import random
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from navcore.jit import caching, compiler, in_place, kernel


def doubled(number):
    return 2 * number


def run():
    """As a new process would. Returns how many of two signatures had to be compiled."""
    caching._folders.cache_clear()
    compiled = kernel(doubled)
    with mock.patch.object(compiler, "module_for", wraps=compiler.module_for) as compiles:
        assert (compiled(np.int64(21)), compiled(0.25)) == (42, 0.5)
    return compiles.call_count


@pytest.fixture
def homes(tmp_path, monkeypatch):
    """Two, of which the first is filled."""
    homes = [tmp_path / "first", tmp_path / "second"]
    monkeypatch.setattr(doubled, "__module__", "navcore.doubling")
    monkeypatch.setitem(sys.modules, "navcore.doubling", sys.modules[__name__])
    monkeypatch.setattr(caching, "_homes", lambda: homes)
    monkeypatch.setattr(in_place, "_hire_assistants", lambda *_: None)
    assert (run(), run()) == (2, 0)
    yield homes
    caching._folders.cache_clear()


def code_in(home):
    """For each signature, its bitcode and then its object file."""
    return sorted(
        [*home.rglob("*.bc"), *home.rglob("*.o")],
        key=lambda file: (file.name.split(".")[0], file.suffix),
    )


def refuse_writes(monkeypatch, *folders):
    """As a read-only or full disk does, which permissions would not do for root."""

    def guarded(call):
        def refusing(path, *arguments):
            if any(folder in path.parents for folder in folders):
                raise OSError("this disk takes no writes")
            return call(path, *arguments)

        return refusing

    for name in "write_bytes", "unlink":
        monkeypatch.setattr(Path, name, guarded(getattr(Path, name)))


def flipped(content, chance):
    content = bytearray(content)
    content[chance.randrange(len(content))] ^= 1 << chance.randrange(8)
    return content


DAMAGES = {
    "emptied": lambda content, chance: b"",
    "halved": lambda content, chance: content[: len(content) // 2],
    "zeroed": lambda content, chance: bytes(len(content)),
    "garbage": lambda content, chance: chance.randbytes(len(content)),
    "flipped": flipped,
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_cache_heals(homes, damage):
    for file in code_in(homes[0]):
        file.write_bytes(DAMAGES[damage](file.read_bytes(), random.Random(file.name)))
    assert (run(), run()) == (2, 0)


def test_code_is_never_run_for_another_signature(homes):
    files = code_in(homes[0])
    for file, content in zip(
        files, [one.read_bytes() for one in files[2:] + files[:2]], strict=True
    ):
        file.write_bytes(content)
    assert (run(), run()) == (2, 0)


def test_a_read_only_cache_is_used_and_what_it_lacks_goes_to_the_next(homes, monkeypatch):
    refuse_writes(monkeypatch, homes[0])
    assert run() == 0
    for damaged in code_in(homes[0])[:2]:
        with damaged.open("r+b") as file:
            file.truncate(1000)
    assert (run(), run()) == (1, 0)


def test_with_nowhere_to_write_kernels_are_loaded_or_compiled(homes, monkeypatch):
    refuse_writes(monkeypatch, *homes)
    assert run() == 0
    del homes[0]
    assert (run(), run()) == (2, 2)


def test_a_disk_that_fills_up_leaves_no_part_of_a_file(homes):
    resource = pytest.importorskip("resource")
    for file in code_in(homes[0]):
        file.unlink()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (512, limits[1]))
    try:
        compiled = run()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (compiled, code_in(homes[0])) == (2, [])
    assert (run(), run()) == (2, 0)
