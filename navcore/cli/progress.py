"""Progress for long work: a bar on a terminal, and nothing in a pipe or a log."""

import contextlib
from collections.abc import Callable, Iterator

# Takes what is being done, and the share of it that is done.
Report = Callable[[str, float], None]


@contextlib.contextmanager
def progress_bar() -> Iterator[Report]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn()
    with Progress(
        *columns,
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as progress:
        # A little over the whole, since a task that reaches its total stops its clock for good.
        task = progress.add_task("starting", total=1.001)
        yield lambda label, share: progress.update(task, description=label, completed=share)
