"""The progress bar of the long commands."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

LOG_EVERY = 30.0


@contextmanager
def bar(title: str, total: int, done: int = 0) -> Iterator[Callable[[int, str], None]]:
    """Gives a function that takes an amount done and a note. A log file gets a line now and then."""
    console = Console(stderr=True)
    columns = (
        progress.TextColumn(title),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        progress.TextColumn("{task.description}", markup=False),
    )
    logged = time.monotonic()
    with progress.Progress(*columns, console=console, refresh_per_second=2) as shown:
        task = shown.add_task("", total=total, completed=done)

        def advance(amount: int, note: str) -> None:
            nonlocal logged
            shown.update(task, advance=amount, description=note)
            if not console.is_terminal and time.monotonic() - logged > LOG_EVERY:
                logged = time.monotonic()
                console.out(f"{title} {shown.tasks[0].completed:.0f}/{total} {note}", highlight=False)

        yield advance


def fill(title: str, total: int, counts: Iterator[int]) -> None:
    """Follow work that yields how much was done before, and then how much more."""
    with bar(title, total, next(counts)) as advance:
        for count in counts:
            advance(count, "")
