"""Where pure functions run: threads, processes, or a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import copy_context
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, TypeVar

from pagekin._utils import process

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

MOST_PROCESSES = 8  # a judgement: each takes 200 MB, and the caller, which gathers their results, is one
_PROCESS_SETTINGS = process.allocator_settings(1) | {
    "POLARS_MAX_THREADS": "1",  # the processes fill the cores
    "OPENBLAS_NUM_THREADS": "1",
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e12",  # or one large page is taken for a leak, with a warning
}


@dataclass(frozen=True)
class Workers:
    """This machine's cores or, given a Dask `client`, that cluster.

    `scratch` is a folder or fsspec URL for spilled data. Every worker must be able to reach it.
    """

    client: Any = None
    scratch: str | None = None

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], *, processes_past: int | None = None
    ) -> Iterator[Result]:
        """Results in the order of `items`, which is read only a little ahead of them.

        Local work runs on threads. If it holds the interpreter's lock, `processes_past` says how many items
        it takes to repay starting processes.
        """
        items = iter(items)
        first = list(islice(items, (processes_past or 1) + 1))
        processes = processes_past is not None and len(first) > processes_past
        is_serial = self.client is None and (len(first) < 2 or CORES == 1)
        items = chain(iter(first), items)
        del first  # or those items would be held to the end
        if is_serial:
            yield from map(function, items)
            return
        ahead = CORES if self.client is None else 2 * max(sum(self.client.nthreads().values()), 1)
        pending: deque[Future[Result]] = deque()
        with self._executor(processes) as executor:
            try:
                for item in items:
                    pending.append(executor.submit(function, item))
                    if len(pending) > ahead:
                        yield pending.popleft().result()
                while pending:
                    yield pending.popleft().result()
            finally:
                for future in pending:
                    future.cancel()

    def _executor(self, processes: bool) -> AbstractContextManager[Executor]:
        if self.client is not None:
            return self.client.get_executor(pure=False)
        if processes and _may_start_processes():
            # Unlike the standard pool, loky needs no `__main__` guard in the caller's script.
            import loky

            count = min(CORES, MOST_PROCESSES)
            return loky.ProcessPoolExecutor(count, env=_PROCESS_SETTINGS, initializer=process.tune)
        return ThreadPoolExecutor(CORES)


LOCAL = Workers()


def _may_start_processes() -> bool:
    """A daemon, such as a task queue's worker, may not."""
    from multiprocessing import current_process  # late: every command imports this module

    return not current_process().daemon


def together(*jobs: Callable[[], Any]) -> list[Any]:
    """The results of independent jobs, begun in order on this machine's cores."""
    with ThreadPoolExecutor(CORES) as threads:
        try:
            return [job.result() for job in [threads.submit(copy_context().run, job) for job in jobs]]
        finally:
            threads.shutdown(cancel_futures=True)
