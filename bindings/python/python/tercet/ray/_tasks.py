"""Plain functions as Ray tasks."""

import contextlib
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import ray

from tercet import set_threads

StrPath: TypeAlias = str | os.PathLike[str]
Result = TypeVar("Result")


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """Ray gives a task one core, and runs other tasks on the rest."""
    set_threads(1)
    try:
        yield
    finally:
        set_threads(None)


def _call(function: Callable[..., Result], *arguments: Any) -> Result:
    with one_thread():
        return function(*arguments)


_task = ray.remote(_call)


def run_all(function: Callable[..., Result], calls: Iterable[tuple[Any, ...]]) -> list[Result]:
    """Call `function` with each tuple of arguments on the cluster; then raise the first error."""
    pending = [_task.remote(function, *arguments) for arguments in calls]
    # A failure cancels nothing: Ray 2.61 aborts the driver if a task ends as it is cancelled.
    ray.wait(pending, num_returns=len(pending), fetch_local=False)
    return list(ray.get(pending))


@contextlib.contextmanager
def scratch_beside(output: Path) -> Iterator[Path]:
    """A folder for intermediate files, on the storage that every node shares."""
    with tempfile.TemporaryDirectory(
        prefix=f".{output.name}.", dir=output.parent, ignore_cleanup_errors=True
    ) as folder:
        yield Path(folder)
