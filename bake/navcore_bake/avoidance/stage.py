"""The avoidance stage. Its table is the same for every map, so it is kept beside the kernels."""

import contextlib
import os
import zipfile
from pathlib import Path

import numpy as np

from navcore.jit import cache_folder
from navcore.storage.manifest import Q_TABLE
from navcore_bake.avoidance.training import train
from navcore_bake.fingerprint import code_fingerprint
from navcore_bake.stages import Parts


def bake_q_table() -> tuple[int, Parts]:
    """The number of updates in training, and the table."""
    folder = cache_folder()
    kept = Path(folder, f"q-table-{code_fingerprint()[:16]}.npz")
    faults = OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile
    if folder:
        with contextlib.suppress(*faults), np.load(kept) as stored:
            return int(stored["updates"]), {Q_TABLE: stored["table"]}
    table, updates = train(seed=0)
    if folder:
        with contextlib.suppress(OSError):
            draft = kept.with_suffix(f".{os.getpid()}.npz")
            np.savez(draft, table=table, updates=updates)
            draft.replace(kept)
    return updates, {Q_TABLE: table}
