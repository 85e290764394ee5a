"""Memory goes back to the system, and a map too large to copy is mapped on any of them."""

import mmap
import sys

import numpy as np
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import navcore
from navcore.storage import archive, map_file, memory


def test_discarded_memory_goes_back_to_the_system():
    array, process = memory.sparse_zeros((64, 1 << 20), np.uint8), psutil.Process()
    array[:] = 1
    before = process.memory_info().rss
    memory.discard(array[1:-1, :].ravel()[5:])
    assert before - process.memory_info().rss > 50 << 20
    assert array[0].all()
    assert array[-1].all()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems release pages themselves")
@settings(max_examples=10)
@given(st.lists(st.integers(0, (32 << 20) - 1), max_size=20))
def test_releasing_a_mapping_keeps_what_was_written(tmp_path_factory, places):
    (path := tmp_path_factory.getbasetemp() / "mapped").write_bytes(bytes([7]) * (32 << 20))
    with path.open("rb") as file:
        array = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY), np.uint8)
    array[places] = 9
    assert array.min() == 7
    before = psutil.Process().memory_info().rss
    memory.release(array)
    assert before - psutil.Process().memory_info().rss > 24 << 20
    assert np.flatnonzero(array != 7).tolist() == sorted(set(places))


def test_a_huge_map_is_mapped_even_with_no_lease(hilly_path, monkeypatch):
    expected = navcore.load(hilly_path).route((0, 0), (900, 700)).cost
    monkeypatch.setattr(archive, "ALWAYS_MAPPED_CELLS", 0)
    with navcore.load(hilly_path) as terrain:
        monkeypatch.setattr(map_file.MapFile, "copied", header_only(map_file.MapFile.copied))
        assert terrain.route((0, 0), (900, 700)).cost == expected
        terrain.set_heights(terrain.heights[:3, :3] + 1)
        assert navcore.load(hilly_path).heights[0, 0] == pytest.approx(terrain.heights[0, 0] - 1)


def header_only(copied):
    def guarded(file, offset, size):
        assert size < 100 or not file.maps_all
        return copied(file, offset, size)

    return guarded
