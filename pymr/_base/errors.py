"""pymr's own exceptions and warning, and the note that it adds to the user's."""

import os
import re
import sys
import warnings
from typing import Any

_NOTE = "pymr: raised for the item"


class SideEffectError(RuntimeError):
    """A worker could not do as the loop would, and had done too much to start again."""

    __module__ = "pymr"


def lost_effect(reason: str) -> SideEffectError:
    return SideEffectError(
        f"the function cannot run in workers, because {reason}. That showed only after they had "
        "acted outside their processes, so its items cannot run again.\n"
        'Return values in place of changing them, or pass engine="serial".'
    )


class EarlyStop(Exception):
    """Ends a job at an item just as an error would: in order, and on any engine."""


class OutOfTime(BaseException):
    """Ends a translation that the job cannot repay. No handler of the user's raises it."""


class WorkerError(RuntimeError):
    """A worker died or was deadlocked, or a cluster cannot do the job."""

    __module__ = "pymr"


class CheckpointError(RuntimeError):
    """A checkpoint is for another job, or cannot be read or written."""

    __module__ = "pymr"


class InputError(ValueError):
    """A file cannot be read as asked. The message starts with "file:line: ", or "file: "."""

    __module__ = "pymr"


class PerformanceWarning(RuntimeWarning):
    """A long job stayed on one core."""

    __module__ = "pymr"


def warn(message: str, category: type[Warning]) -> None:
    """At the user's own line."""
    package = os.path.dirname(os.path.dirname(__file__)) + os.sep
    frame: Any = sys._getframe()
    level = 1
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def note_position(error: BaseException, position: int) -> BaseException:
    # Not add_note: a frozen exception refuses it, and one that is raised again would collect more.
    without_position(error)
    vars(error).setdefault("__notes__", []).append(f"{_NOTE} at index {position}")
    return error


def note_place(error: BaseException, place: str) -> None:
    """Adds a file and line to the note, if there is one."""
    notes = vars(error).get("__notes__", [])
    for index, note in enumerate(notes):
        if str(note).startswith(_NOTE):
            notes[index] = f"{note}, from {place}"


def whereabouts(error: BaseException) -> str:
    """What its note says, as "at index 3"."""
    notes = map(str, vars(error).get("__notes__", []))
    return "".join(note.removeprefix(f"{_NOTE} ") for note in notes if note.startswith(_NOTE))


def shift_lines(error: BaseException, path: str, lines: int) -> None:
    """For an error from a part of a file. The part does not know its items' indices."""

    def shifted(text: str) -> str:
        text = re.sub(f"^{_NOTE} at index \\d+, from", f"{_NOTE} from", text)
        return re.sub(f"(?<={re.escape(path)}:)\\d+", lambda line: str(int(line[0]) + lines), text)

    if isinstance(error, InputError) and not vars(error).get("is_located"):
        error.args = (shifted(str(error)),)
    notes = vars(error).get("__notes__", [])
    notes[:] = [shifted(note) if str(note).startswith(_NOTE) else note for note in notes]


def without_position(error: BaseException) -> None:
    attributes = vars(error)
    notes = [note for note in attributes.pop("__notes__", ()) if not str(note).startswith(_NOTE)]
    if notes:
        attributes["__notes__"] = notes
