"""Starts a Dask cluster on this machine, or reaches one."""

import logging
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from distributed import Client, LocalCluster

from detscore.tables.errors import InputError, quoted

LOOPBACK = "127.0.0.1"
SECONDS_TO_CONNECT = 10


def local_cluster(workers: int, dashboard: int | None = None, memory_limit: str = "auto") -> Any:
    """On loopback only, since whoever can reach a Dask port can run code through it."""
    with _children_silenced():
        cluster = LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=memory_limit,
            host=LOOPBACK,
            dashboard_address=f"{LOOPBACK}:{dashboard or 0}",
            scheduler_kwargs={"dashboard": dashboard is not None},
            preload=[__name__],
            silence_logs=logging.CRITICAL,
        )
    if dashboard and cluster.scheduler.http_server.port != dashboard:
        cluster.close()
        raise InputError(f"--dashboard: the port {dashboard} cannot be used. Choose another.")
    return cluster


@contextmanager
def _children_silenced() -> Iterator[None]:
    """Those started meanwhile have no stderr. Ctrl-C reaches them even as Python starts up."""
    stderr = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


def dask_setup(worker: Any) -> None:
    """Dask runs this in each local worker. Ctrl-C reaches them too, but is for the caller."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.disable(logging.ERROR)  # The caller gets every error that matters.


def client_of(scheduler: Any) -> Any:
    try:
        return Client(scheduler, timeout=SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise InputError(f"The scheduler {quoted(scheduler)} cannot be reached: {error}") from None
