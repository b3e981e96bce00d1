"""Results go to stdout; warnings, errors and progress go to stderr."""

import json
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

import click

from detscore.present.layout import Part
from detscore.present.terminal import as_text, printable
from detscore.workers import Progress

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

SECONDS_BEFORE_BAR = 0.5


def show(parts: Iterable[Part]) -> None:
    click.echo(as_text(parts, lambda text: click.style(text, bold=True)))


def show_json(document: dict[str, Any]) -> None:
    click.echo(json.dumps(document, indent=2, allow_nan=False))


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        click.echo(f"{click.style('Warning:', fg='yellow')} {printable(message)}", err=True)


def fail(message: str) -> NoReturn:
    click.echo(f"{click.style('Error:', fg='red')} {printable(message)}", err=True)
    sys.exit(2)


@contextmanager
def progress_bar(quiet: bool) -> Iterator[Progress | None]:
    """Appears on a terminal once the work has turned out to be long."""
    if quiet or not sys.stderr.isatty():
        yield None
        return
    due = time.monotonic() + SECONDS_BEFORE_BAR
    bar: Bar | None = None
    shown_stage = ""

    def report(stage: str, done: int, total: int | None) -> None:
        nonlocal bar, shown_stage
        if time.monotonic() < due:
            return
        bar = bar or stack.enter_context(_new_bar())
        if stage != shown_stage:
            for task in bar.task_ids:
                bar.remove_task(task)
            bar.add_task(printable(stage), total=total)
            shown_stage = stage
        bar.update(bar.task_ids[0], completed=done)

    with ExitStack() as stack:
        yield report


def _new_bar() -> "Bar":
    from rich import console, progress

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
