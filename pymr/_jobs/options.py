"""The keyword arguments that every operation takes."""

import operator
from typing import Any, TypedDict

from pymr._base import forks  # noqa: F401  Its hook must be in place before any late import.
from pymr._base.modules import loaded
from pymr._native import cores, pool

ENGINE_NAMES = ("auto", "native", "serial", "threads", "fork", "processes")


class How(TypedDict, total=False):
    workers: int | None
    chunksize: int | None
    progress: bool
    engine: Any


class Options:
    __slots__ = ("_workers", "chunksize", "engine", "given_workers", "is_local", "progress")

    def __init__(
        self,
        workers: int | None = None,
        chunksize: int | None = None,
        progress: bool = False,
        engine: Any = "auto",
        **unknown: object,
    ) -> None:
        if unknown:
            raise TypeError(f"unexpected keyword argument {next(iter(unknown))!r}")
        if engine not in ENGINE_NAMES and not hasattr(engine, "submit"):
            names = ", ".join(ENGINE_NAMES)
            raise ValueError(f"engine must be one of {names} or an executor, not {engine!r}")
        self.given_workers = None if workers is None else whole_number("workers", workers)
        self._workers = 1 if engine == "serial" else self.given_workers
        self.chunksize = None if chunksize is None else whole_number("chunksize", chunksize)
        self.progress = progress
        self.engine = engine
        # Whether work starts in the caller, and not on a named engine's workers.
        self.is_local = engine in ("auto", "native", "serial")

    @property
    def workers(self) -> int:
        if self._workers is None:
            self._workers = cores.default_workers()
        return self._workers

    @property
    def given_threads(self) -> int | None:
        """The same, unless it would take counting the cores."""
        return self._workers

    @property
    def is_cluster(self) -> bool:
        dask = loaded("distributed")
        return dask is not None and isinstance(self.engine, dask.Client)

    @property
    def is_using_every_core(self) -> bool:
        return self.given_workers is None and self.workers == cores.usable()

    @property
    def shares_memory(self) -> bool:
        """Whether the engine is threads."""
        futures = loaded("concurrent.futures.thread")
        is_pool = futures is not None and isinstance(self.engine, futures.ThreadPoolExecutor)
        return is_pool or self.engine == "threads"

    @property
    def threads(self) -> pool.Threads:
        return pool.Threads(self.workers, self.chunksize)


def whole_number(name: str, value: Any, least: int = 1) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    if value < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    return operator.index(value)
