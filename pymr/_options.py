"""The keyword arguments that every operation takes."""

import operator
import os
from typing import Any, Literal, TypedDict

from pymr._native import pool

ENGINE_NAMES = ("auto", "native", "serial")

OnError = Literal["raise", "return"]


class How(TypedDict, total=False):
    workers: int | None
    chunksize: int | None
    engine: str


class Options:
    __slots__ = ("_workers", "chunksize", "engine")

    def __init__(
        self,
        workers: int | None = None,
        chunksize: int | None = None,
        engine: str = "auto",
        **unknown: object,
    ) -> None:
        if unknown:
            raise TypeError(f"unexpected keyword argument {next(iter(unknown))!r}")
        if engine not in ENGINE_NAMES:
            raise ValueError(f"engine must be one of {', '.join(ENGINE_NAMES)}, not {engine!r}")
        self._workers = None if workers is None else positive_integer("workers", workers)
        self.chunksize = None if chunksize is None else positive_integer("chunksize", chunksize)
        self.engine = engine

    @property
    def workers(self) -> int:
        if self._workers is None:
            self._workers = default_workers()
        return 1 if self.engine == "serial" else self._workers

    @property
    def team(self) -> pool.Team:
        return pool.Team(self.workers, self.chunksize)


def positive_integer(name: str, value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    if value < 1:
        raise ValueError(f"{name} must be at least 1, not {value}")
    return operator.index(value)


def default_workers() -> int:
    setting = os.environ.get("PYMR_WORKERS", "").strip()
    if not setting:
        return pool.usable_cores()
    if not setting.isdecimal() or int(setting) < 1:
        raise ValueError(f"PYMR_WORKERS must be a whole number, at least 1, not {setting!r}")
    return int(setting)


def keeps_errors(on_error: OnError) -> bool:
    if on_error not in ("raise", "return"):
        raise ValueError(f'on_error must be "raise" or "return", not {on_error!r}')
    return on_error == "return"
