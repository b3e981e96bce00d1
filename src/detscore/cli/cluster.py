"""The options that put the scoring on a Dask cluster."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import click

from detscore.cli.options import Command
from detscore.tables.errors import InputError
from detscore.tables.extras import require_libraries

CLUSTER_OPTIONS = (
    click.option(
        "--scheduler", metavar="ADDRESS", help="Score Parquet shards on this Dask cluster."
    ),
    click.option(
        "--workers",
        type=click.IntRange(min=1),
        metavar="N",
        help="Score Parquet shards that do not fit in memory, on N processes of this machine.",
    ),
    click.option(
        "--dashboard",
        type=click.IntRange(1, 65535),
        metavar="PORT",
        help="With --workers, serve Dask's dashboard at 127.0.0.1:PORT. It needs Bokeh.",
    ),
)


def cluster_options(command: Command) -> Command:
    for option in reversed(CLUSTER_OPTIONS):
        command = option(command)
    return command


def cluster_client(
    scheduler: str | None, workers: int | None, dashboard: int | None
) -> AbstractContextManager[Any]:
    """Gives None if no cluster is asked for."""
    if dashboard and not workers:
        raise InputError("--dashboard needs --workers. A --scheduler serves its own.")
    if scheduler is None and workers is None:
        return nullcontext()
    if scheduler is not None and workers:
        raise InputError("Give --scheduler or --workers, not both.")
    require_libraries("A cluster", "distributed", "pandas", "pyarrow")
    from detscore.distributed.cluster import connected

    return connected(scheduler, workers, dashboard)
