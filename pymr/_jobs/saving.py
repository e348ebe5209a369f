"""The arguments that ask for a checkpoint."""

import os
from typing import Any, NamedTuple, TypeAlias

Path: TypeAlias = "str | os.PathLike[str] | None"
Key: TypeAlias = str | int | None


class Saving(NamedTuple):
    path: str
    key: Key


def checked_saving(path: Any, key: Any) -> Saving | None:
    if path is None:
        if key is not None:
            raise ValueError("checkpoint_key= needs checkpoint=, the path of the file")
        return None
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"checkpoint must be the path of a file, not {type(path).__name__}")
    if not (path := os.fsdecode(path)):
        raise ValueError("checkpoint must be the path of a file, not an empty string")
    if key is not None and type(key) not in (str, int):
        raise TypeError(f"checkpoint_key must be a string or an integer, not {type(key).__name__}")
    return Saving(path, key)


def refuse_pointers(saving: Saving | None) -> None:
    if saving:
        raise ValueError("checkpoint= cannot save pointers, which mean nothing to a later process")
