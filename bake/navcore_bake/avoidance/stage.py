"""The bake's avoidance stage. Its Q-table suits every map, so it is cached beside the kernels."""

import hashlib
import io

import numpy as np

from navcore import Learning
from navcore.jit.caching import recall, remember
from navcore.storage.manifest import Q_CURVE, Q_TABLE, Q_VISITS
from navcore_bake.avoidance.training import TrainedTable, train
from navcore_bake.fingerprint import code_fingerprint
from navcore_bake.stages import Parts


def bake_q_table(seed: int, learning: Learning) -> tuple[int, Parts]:
    """The number of updates in training, and the map's members that hold the table."""
    table, visits, curve = _kept_or_trained(seed, learning)
    return int(visits.sum()), {Q_TABLE: table, Q_VISITS: visits.astype(np.int32), Q_CURVE: curve}


def _kept_or_trained(seed: int, learning: Learning) -> TrainedTable:
    key = hashlib.sha256(f"{code_fingerprint()} {seed} {learning}".encode()).hexdigest()
    name = f"q-table-{key[:16]}"
    if (kept := recall(name)) is not None:
        return TrainedTable(**np.load(io.BytesIO(kept)))
    trained, file = train(seed, learning), io.BytesIO()
    np.savez(file, **trained._asdict())
    remember(name, file.getvalue())
    return trained
