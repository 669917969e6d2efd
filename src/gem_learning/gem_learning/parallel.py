"""Independent jobs on every core, or on a Ray cluster once `ray.init` has been called."""

import multiprocessing
import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import torch
from threadpoolctl import threadpool_limits

from gem_core.errors import GemError, need

Job = TypeVar("Job")
Result = TypeVar("Result")


def _use_one_core() -> None:
    torch.set_num_threads(1)
    threadpool_limits(1)


def join_ray(address: str) -> None:
    """Send all later jobs to a cluster. Its nodes need GEM, and this folder at the same path."""
    need("ray", "research")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == "local":
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # On Linux too, this keeps it to loopback.
    import ray

    try:
        ray.init(address, logging_level="ERROR", **{"include_dashboard": False} if address == "local" else {})
    except (ConnectionError, ValueError) as error:
        raise GemError(f"no Ray cluster at {address}: {error}") from error


def _on_node(folder: Path, work: Callable[[Job], Result], job: Job) -> Result:
    if not folder.is_dir():
        raise GemError(f"a node of the cluster has no folder {folder}; work in one that all of them share")
    os.chdir(folder)
    _use_one_core()
    return work(job)


def _on_ray(ray: Any, work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
    remote, shared = ray.remote(_on_node), ray.put(work)
    pending = deque(remote.remote(Path.cwd(), shared, job) for job in jobs)
    try:
        while pending:
            yield ray.get(pending.popleft())
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error
    finally:
        for task in pending:
            ray.cancel(task)


def run_all(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int | None
) -> Generator[Result, None, None]:
    """The results in order. They do not depend on the number of workers, by default one a core."""
    if (ray := sys.modules.get("ray")) and ray.is_initialized():
        yield from _on_ray(ray, work, jobs)
        return
    workers = min(workers or len(os.sched_getaffinity(0)), len(jobs))
    if workers <= 1:
        _use_one_core()
        yield from map(work, jobs)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _use_one_core)
    try:
        yield from pool.map(work, jobs)
    finally:
        pool.shutdown(cancel_futures=True)
