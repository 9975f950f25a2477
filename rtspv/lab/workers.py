"""Work on all cores, with progress. Threads are enough, because kernels and decoders release the GIL."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")
Report = Callable[[str, int, int], None]  # the stage's name, the steps done, the steps in all


def silent(stage: str, done: int, total: int) -> None:
    """The report that shows nothing."""


def in_parallel(
    work: Callable[[Job], Outcome], jobs: Iterable[Job], report: Report = silent, stage: str = ""
) -> Iterator[Outcome]:
    """The outcomes, in the order of the jobs."""
    jobs = list(jobs)
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        for done, outcome in enumerate(pool.map(work, jobs), start=1):
            report(stage, done, len(jobs))
            yield outcome
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
