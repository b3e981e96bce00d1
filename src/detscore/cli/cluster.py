"""The options that put the scoring on a Dask cluster."""

import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NoReturn

import click

from detscore.cli.options import stacked
from detscore.tables.errors import InputError
from detscore.tables.optional_libraries import require_libraries

cluster_options = stacked(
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


@contextmanager
def cluster_client(
    scheduler: str | None, workers: int | None, dashboard: int | None
) -> Iterator[Any]:
    """Gives None if no cluster is asked for."""
    if dashboard and not workers:
        raise InputError("--dashboard needs --workers. A --scheduler serves its own.")
    if scheduler is None and workers is None:
        yield None
        return
    if scheduler is not None and workers:
        raise InputError("Give --scheduler or --workers, not both.")
    require_libraries("A cluster", "distributed", "pandas", "pyarrow")
    if dashboard:
        require_libraries("The dashboard", "bokeh")
    local = None
    with ExitStack() as stack:
        try:
            from detscore.distributed.connecting import client_of, local_cluster

            if workers:
                local = stack.enter_context(local_cluster(workers, dashboard))
            yield stack.enter_context(client_of(local or scheduler))
            stack.close()
        except KeyboardInterrupt:
            _exit_at_once(local)


def _exit_at_once(local: Any) -> NoReturn:
    """Dask's own shutdown waits for every worker to finish starting, or to finish its task."""
    import logging
    import multiprocessing
    import shutil

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.disable()
    nannies = list(local.workers.values()) if local else []
    folders = [nanny.worker_dir for nanny in nannies]
    for nanny in nannies:
        nanny.status = type(nanny.status).closing  # Or it would start another worker.
    for worker in (workers := multiprocessing.active_children()):
        worker.kill()
    for worker in workers:
        worker.join()
    for folder in filter(None, folders):
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(130)
