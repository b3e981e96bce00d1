"""Starts or reaches a Dask cluster, and follows the work on it."""

import logging
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import Any, NamedTuple
from uuid import uuid4

import dask
from distributed import Client, KilledWorker, LocalCluster, get_worker

from detscore.tables.errors import InputError, quoted
from detscore.workers import Progress

LOOPBACK = "127.0.0.1"
SECONDS_TO_CONNECT = 10

Work = Callable[..., Any]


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


class Cluster(NamedTuple):
    client: Any
    progress: Progress | None = None

    @property
    def thread_count(self) -> int:
        """At least 1, since an adaptive cluster starts its workers when there is work."""
        return max(sum(self.client.nthreads().values()), 1)

    def kept(self, value: Any) -> Any:
        """A future of the value. The scheduler keeps it, so unlike a scattered one it is never
        lost with a worker."""
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            return self.client.submit(partial(_same, value), pure=False)

    def results(self, work: Any) -> Any:
        try:
            return self.client.gather(self.client.compute(work))
        except KilledWorker:
            raise InputError(
                "The cluster's workers keep dying, most likely for lack of memory. "
                "Give each of them 2 GB or more."
            ) from None

    @contextmanager
    def stage(self, name: str, steps: int) -> Iterator[Callable[[Work], Work]]:
        """Gives a wrapper for functions, each call of which on a worker is then one step."""
        if (progress := self.progress) is None:
            yield _same
            return
        topic, done = f"detscore-{uuid4()}", count(1)
        progress(name, 0, steps)
        # Work that was lost with a worker is done twice.
        self.client.subscribe_topic(topic, lambda _: progress(name, min(next(done), steps), steps))
        yield lambda work: partial(_step, topic, work)
        self.client.unsubscribe_topic(topic)  # Not on Ctrl-C, which must not wait for Dask.


def _same(value: Any) -> Any:
    return value


def _step(topic: str, work: Work, *arguments: Any) -> Any:
    result = work(*arguments)
    get_worker().log_event(topic, "step")
    return result
