"""Progress for long work: a bar on a terminal, and nothing in a pipe or a log unless asked for."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

# Takes what is being done, and the share of it that is done.
Report = Callable[[str, float], None]

_shown: list["Progress"] = []  # one display for all bars, while there are any
_lock = threading.Lock()


@contextlib.contextmanager
def progress_bar() -> Iterator[Report]:
    """A bar, under any that are already shown."""
    if os.environ.get("NAVCORE_PROGRESS") == "lines":  # for an editor that draws its own
        yield lambda label, share: print(f"progress: {share:.3f} {label}", file=sys.stderr)
        return
    with _lock:
        if not _shown:
            _shown.append(_new_display())
        display = _shown[0]
        # A little over the whole, since a task that reaches its total stops its clock for good.
        task = display.add_task("starting", total=1.001)
    try:
        yield lambda label, share: display.update(task, description=label, completed=share)
    finally:
        with _lock:
            if len(display.tasks) == 1:
                _shown.pop().stop()
            display.remove_task(task)


def _new_display() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn()
    display = Progress(
        *columns,
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    display.start()
    return display
