"""Two workers against one: python -m tests.benchmarks.sweeps [SEEDS]

It times the whole of `navcore sweep` on the pursuit scenario, start-up included, for two values
of a key with SEEDS each (by default 8). The map is baked beforehand, and Dask is on loopback.
One worker and two take turns, since a shared machine's speed drifts.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.clusters import ROOT, Cluster
from tests.commands import NAVCORE
from tests.workers.sweeps import tables_in

SCENARIO = ROOT / "examples/scenarios/pursuit.toml"
CASES = "--vary", "groups.raiders.sight=600,1200"
TARGET, ROUNDS = 1.7, 3


def seconds_for(*commands):
    began = time.perf_counter()
    started = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    assert {process.wait() for process in started} == {0}
    return time.perf_counter() - began


def sweep(folder, seeds, *where):
    return seconds_for(
        [NAVCORE, "sweep", SCENARIO, *CASES, f"--seeds={seeds}", "-o", folder, *where]
    )


def ceiling():
    """What this machine gives two processes that share nothing, against one."""
    spin = [sys.executable, "-c", "for _ in range(30_000_000): pass"]
    return 2 * seconds_for(spin) / seconds_for(spin, spin)


def main(home, seeds):
    sweep(home / "first", 1)  # for its map, and so that the kernels are compiled
    tables = []

    def timed(*where):
        folder = home / str(len(tables))
        shutil.copytree(home / "first/maps", folder / "maps")
        taken = sweep(folder, seeds, *where)
        tables.append(tables_in(folder))
        return taken

    def on_processes(count):
        return timed(f"--workers={count}")

    def on_dask(count):
        """Each cluster is new, so that no worker has loaded its kernels."""
        (folder := home / f"cluster-{len(tables)}").mkdir()
        with Cluster(folder) as cluster:
            return timed("--scheduler", cluster.start(count).address)

    print(f"{2 * seeds} runs; the target is {TARGET}x; bare loops reach {ceiling():.2f}x here")
    for name, run in ("local", on_processes), ("Dask", on_dask):
        rounds = [(run(1), run(2)) for _ in range(ROUNDS)]
        one, two = map(sum, zip(*rounds, strict=True))
        each = ", ".join(f"{first / second:.2f}" for first, second in rounds)
        print(
            f"{name}: {one / ROUNDS:.1f} s on one worker, {two / ROUNDS:.1f} s on two, "
            f"{one / two:.2f}x ({each})",
            flush=True,
        )
    print(f"the same tables from all: {all(one == tables[0] for one in tables)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 8)
