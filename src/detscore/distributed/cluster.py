"""Hands work to a Dask cluster, and follows it there."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import Any, NamedTuple
from uuid import uuid4

import dask
from distributed import KilledWorker, get_worker

from detscore.tables.errors import InputError
from detscore.workers import Progress

Work = Callable[..., Any]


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
