"""Spreading work that releases the GIL over the cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from lungmark.progress import Progress, unwatched

THREADS = min(8, os.cpu_count() or 1)

T = TypeVar("T")
R = TypeVar("R")


def for_each(
    items: Sequence[T], work: Callable[[T], R], stage: str = "", progress: Progress = unwatched
) -> list[R]:
    """Calls `work` on threads, and `progress` on the caller's, where it may raise to cancel the rest."""
    pool, results = ThreadPoolExecutor(THREADS), list[R]()
    try:
        for result in pool.map(work, items):
            results.append(result)
            progress(stage, len(results), len(items))
    finally:
        pool.shutdown(cancel_futures=True)
    return results
