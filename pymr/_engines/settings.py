"""The caller's settings that a worker in another process would not otherwise have."""

import decimal
import logging
import os
import pickle
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import cloudpickle
import numpy as np

from pymr._engines.transcript import Forwarder
from pymr._native.cores import worker_share

_lock = threading.Lock()
_users: list["Settings"] = []
_restore = ExitStack()


class Settings:
    def __init__(self, share: int) -> None:
        self.share = share
        self._caller = os.getpid()
        self._decimal = decimal.getcontext().copy()
        self._float_errors: Any = _float_errors()
        self._filters = list(warnings.filters)
        self._log_levels = {logger.name: logger.level for logger in _loggers() if logger.level}

    @contextmanager
    def applied(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.callback(worker_share.reset, worker_share.set(self.share))
            stack.enter_context(decimal.localcontext(self._decimal))
            stack.enter_context(np.errstate(**self._float_errors))
            if os.getpid() != self._caller:
                stack.enter_context(self._for_the_process())
            yield

    @contextmanager
    def _for_the_process(self) -> Iterator[None]:
        """Where a worker's threads overlap, the first to start sets these and the last restores."""
        with _lock:
            _users.append(self)
            if len(_users) == 1:
                _restore.enter_context(warnings.catch_warnings())
                warnings.filters[:] = self._filters  # type: ignore[index]
                self._forward_logs(_restore)
        try:
            yield
        finally:
            with _lock:
                _users.pop()
                if not _users:
                    _restore.close()

    def _forward_logs(self, stack: ExitStack) -> None:
        for name, level in self._log_levels.items():
            logger = logging.getLogger(name)
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(level)
        # Handlers inherited through a fork would repeat what the caller's own will show.
        # Dask's own logs are the worker's business.
        for logger in (each for each in _loggers() if not each.name.startswith("distributed")):
            for attribute, value in (("handlers", []), ("propagate", True)):
                stack.callback(setattr, logger, attribute, getattr(logger, attribute))
                setattr(logger, attribute, value)
        logging.root.handlers = [Forwarder()]


def _float_errors() -> dict[str, Any]:
    """The arguments of `np.errstate`. The handler goes only if it would be used."""
    modes = np.geterr()
    if {"call", "log"}.isdisjoint(modes.values()):
        return {**modes}
    handler = np.geterrcall()
    try:
        cloudpickle.dumps(handler)
    except Exception as error:
        raise pickle.PicklingError(
            f"the handler given to `np.errstate(call=)` cannot be pickled ({error}). "
            'Pass engine="threads" or "serial".'
        ) from error
    return {**modes, "call": handler}


def _loggers() -> list[logging.Logger]:
    named = list(logging.root.manager.loggerDict.values())
    return [logging.root, *(logger for logger in named if isinstance(logger, logging.Logger))]
