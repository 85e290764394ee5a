"""The packaged server's program: `navcore serve`, by default of the maps beside it."""

import os
import sys
from pathlib import Path

import click

from navcore.cli.flags import apply_flag_rules
from navcore.cli.running import run_program
from navcore_bridge.serve_command import serve

NAME, MAPS = "navcore-server", "maps"
ORDER = "order.txt"  # The first map is the one for requests that name none.


def main() -> None:
    # NumPy's OpenBLAS would start a thread for each core, and the server needs none of them.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    folder, maps = Path(sys.executable).with_name(MAPS), serve.params[0]
    maps.required, maps.callback = False, lambda _, __, given: given or _packaged_in(folder)
    apply_flag_rules(serve, sys.argv[1:], click.Context(serve))
    run_program(serve, NAME)


def _packaged_in(folder: Path) -> tuple[Path, ...]:
    listed = [folder / name for name in (folder / ORDER).read_text("utf-8").splitlines()]
    return *listed, *sorted(set(folder.glob("*.nav")) - set(listed))


if __name__ == "__main__":
    main()
