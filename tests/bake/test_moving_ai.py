import numpy as np
import pytest

from navcore import InputError, LimitError

CLEAN = "type octile\nheight 3\nwidth 4\nmap\n.G@T\nS.OW\n....\n"
GROUND = [[1, 1, 0, 0], [1, 1, 0, 0], [1, 1, 1, 1]]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", " \r").encode("utf-16"),
        CLEAN.strip().swapcase().encode(),
        ("\n" + CLEAN.replace("\n", "\n\n").replace(" ", "\t")).encode(),
        CLEAN.replace("height 3\nwidth 4", "width 4\nheight 3").encode(),
    ],
)
def test_a_map_bakes_however_it_was_saved(make_map, tmp_path, content):
    (tmp_path / "level.map").write_bytes(content)
    terrain = make_map(tmp_path / "level.map")
    assert (terrain.cell_size, np.isfinite(terrain.heights).tolist()) == (1, GROUND)
    assert terrain.route((0, 2), (3, 0), smooth=False).length == pytest.approx(3 + 2**0.5)


def test_its_cells_can_be_given_a_size(make_map, tmp_path):
    (tmp_path / "level.map").write_text(CLEAN)
    assert make_map(tmp_path / "level.map", cell_size=0.5).cell_size == 0.5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("....\n", "", "2 rows of tiles, but its height is 3"),
        ("....\n", "....\n....\n", "4 rows of tiles"),
        ("S.OW", "S.O", "line 6: 3 tiles"),
        ("S.OW", "S#OW", "line 6: '#' is no tile"),
        ("width 4", "width four", "must begin with"),
        ("map\n", "", "must begin with"),
        (".G@T\nS.OW\n....", "@@@@\n" * 3, "no ground"),
    ],
)
def test_a_faulty_map_is_refused_by_line(bake, tmp_path, old, new, message):
    (tmp_path / "level.map").write_text(CLEAN.replace(old, new))
    with pytest.raises(InputError, match=message):
        bake(tmp_path / "level.map")


def test_a_header_that_claims_too_much_is_refused_at_once(bake, tmp_path):
    (tmp_path / "level.map").write_text(CLEAN.replace("3", "9" * 12))
    with pytest.raises(LimitError, match="NAVCORE_MAX_CELLS"):
        bake(tmp_path / "level.map")
