"""Progress and the time remaining, on standard error."""

import contextlib
import random
import time
from collections.abc import Callable, Iterator

SECONDS_BETWEEN_LINES = 10
# Before this share is done, starting the workers weighs too much for an estimate.
LEAST_FOR_ESTIMATE = 0.05


@contextlib.contextmanager
def progress_display(shown: bool | None) -> Iterator[Callable[[float], None] | None]:
    """A bar in a terminal or notebook. Elsewhere, a line now and then if `shown` is true."""
    # Importing Rich draws from the global random state, which is the user's.
    state = random.getstate()
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    random.setstate(state)
    console, start = Console(stderr=True), time.monotonic()

    def remaining(done: float) -> str:
        if done < LEAST_FOR_ESTIMATE:
            return "estimating the time left"
        minutes, seconds = divmod(round((time.monotonic() - start) * (1 - done) / done), 60)
        return f"about {minutes}:{seconds:02} left"

    if shown is not False and (console.is_terminal or console.is_jupyter):
        columns = (
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}"),
        )
        with Progress("Fitting", *columns, console=console, transient=True) as bar:
            task = bar.add_task(remaining(0), total=1)
            yield lambda done: bar.update(task, completed=done, description=remaining(done))
        return
    last = -float(SECONDS_BETWEEN_LINES)

    def line(done: float) -> None:
        nonlocal last
        if done >= LEAST_FOR_ESTIMATE and time.monotonic() - start > last + SECONDS_BETWEEN_LINES:
            last = time.monotonic() - start
            console.print(f"Fitting: {done:.0%}, {remaining(done)}", highlight=False)

    yield line if shown else None
