"""The avoidance stage. Its table is the same for every map, so it is kept beside the kernels."""

import contextlib
import hashlib
import os
import zipfile
from pathlib import Path

import numpy as np

from navcore.crowd.learning import Learning
from navcore.jit.caching import cache_folder
from navcore.storage.manifest import Q_CURVE, Q_TABLE, Q_VISITS
from navcore_bake.avoidance.training import Trained, train
from navcore_bake.fingerprint import code_fingerprint
from navcore_bake.stages import Parts


def bake_q_table(seed: int, learning: Learning) -> tuple[int, Parts]:
    """The number of updates in training, and the table."""
    table, visits, curve = _kept_or_trained(seed, learning)
    return int(visits.sum()), {Q_TABLE: table, Q_VISITS: visits.astype(np.int32), Q_CURVE: curve}


def _kept_or_trained(seed: int, learning: Learning) -> Trained:
    folder = cache_folder()
    key = hashlib.sha256(f"{code_fingerprint()} {seed} {learning}".encode()).hexdigest()
    kept = Path(folder, f"q-table-{key[:16]}.npz")
    faults = OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile
    if folder:
        with contextlib.suppress(*faults), np.load(kept) as stored:
            return Trained._make(stored[name] for name in Trained._fields)
    trained = train(seed, learning)
    if folder:
        with contextlib.suppress(OSError):
            draft = kept.with_suffix(f".{os.getpid()}.npz")
            np.savez(draft, **trained._asdict())
            draft.replace(kept)
    return trained
