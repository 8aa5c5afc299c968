"""Progress bars, which are drawn only inside `show_progress`."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_DELAY_SECONDS = 0.5
_display: ContextVar[Progress | None] = ContextVar("progress_display", default=None)


@contextmanager
def show_progress() -> Iterator[None]:
    """Draw progress bars on standard error for the tasks tracked inside the block."""
    from rich.console import Console
    from rich.progress import Progress

    display = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


@contextmanager
def track_progress(
    description: str, total: int | None = None, immediate: bool = False
) -> Iterator[Callable[..., None]]:
    """Yield `advance(step_count=1, new_total=None)`, to call after each step.

    Only the outermost task gets a bar. It appears after a short delay, unless `immediate` is true.
    """
    display = _display.get()
    if display is None:
        yield lambda *_: None
        return
    task = display.add_task(description, total=total)
    start_time = time.monotonic()

    def advance(step_count: int = 1, new_total: int | None = None) -> None:
        display.update(task, advance=step_count, total=new_total)
        if time.monotonic() - start_time > _DELAY_SECONDS:
            display.start()

    if immediate:
        display.start()
    token = _display.set(None)
    try:
        yield advance
    finally:
        _display.reset(token)
        if display.live.is_started:
            display.stop()
        display.remove_task(task)
