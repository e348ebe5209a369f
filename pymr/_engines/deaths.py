"""Each kind of pool has its own exception for a dead worker. pymr has one."""

from concurrent.futures import BrokenExecutor
from typing import Any

from pymr._base.errors import WorkerError
from pymr._base.modules import loaded


def as_worker_error(error: BaseException) -> BaseException:
    """A `WorkerError` that `error` caused, if it tells of a dead worker, or else `error`."""
    distributed = loaded("distributed")
    if isinstance(error, BrokenExecutor):
        message = f"a worker of the executor died: {error}"
    elif distributed and isinstance(error, distributed.KilledWorker):
        message = f"a task's worker died each time that the cluster ran it: {error}"
    elif distributed and isinstance(error, _unrunnable(distributed.scheduler)):
        message = f"the cluster has no workers for a task: {error}"
    else:
        return error
    died = WorkerError(message)
    died.__cause__ = error
    return died


def _unrunnable(scheduler: Any) -> tuple[type, ...]:
    return scheduler.NoWorkerError, scheduler.NoValidWorkerError
