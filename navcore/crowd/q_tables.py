"""Q-tables as files."""

from pathlib import Path
from typing import Any

import numpy as np

from navcore.arrays import Floats
from navcore.crowd.policy import TABLE_SHAPE
from navcore.storage.bundles import Bundle, write_bundle
from navcore.storage.manifest import Header

_LATEST = Header("navcore-q-table", 1)


def save_table(path: object, table: Floats) -> None:
    write_bundle(path, _LATEST, {"table": table.reshape(TABLE_SHAPE)})


def load_table(path: object) -> Floats:
    return table_in(Bundle(path, _LATEST, Header, "Q-table"))


def usual_table() -> Floats:
    """A table that a bake has trained with its default settings."""
    return load_table(Path(__file__).with_name("q_table.npz"))


def table_in(bundle: Bundle[Any]) -> Floats:
    """The checked Q-table of a table's file or a saved world."""
    table = bundle.array("table", np.float64, *TABLE_SHAPE)
    bundle.require(np.isfinite(table).all(), "table")
    return table
