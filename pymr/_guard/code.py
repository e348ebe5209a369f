"""What a function's code and closure refer to."""

import contextlib
import dis
import functools
from collections.abc import Iterator
from importlib.util import resolve_name
from types import CodeType, FunctionType
from typing import Any

READS_ANY_GLOBAL = frozenset({"globals", "eval", "exec"})
_IMPORTS_BY_NAME = frozenset({"import_module", "__import__", "modules"})


def nested_codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_codes(constant)


def names_in(code: CodeType) -> set[str]:
    """Of globals, attributes and modules alike."""
    return {name for nested in nested_codes(code) for name in nested.co_names}


def has_instruction(code: CodeType, opname: str) -> bool:
    return any(dis.opmap[opname] in nested.co_code[::2] for nested in nested_codes(code))


def imports(code: CodeType, namespace: dict[str, Any]) -> Iterator[str]:
    """The full names of the modules that its import statements ask for."""
    for name in _relative_imports(code):
        with contextlib.suppress(ImportError):
            yield resolve_name(name, namespace.get("__package__"))


@functools.lru_cache(maxsize=1024)
def _relative_imports(code: CodeType) -> list[str]:
    names = []
    for nested in nested_codes(code) if has_instruction(code, "IMPORT_NAME") else ():
        steps = [step for step in dis.get_instructions(nested) if step.opname != "EXTENDED_ARG"]
        for level, step in zip(steps, steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                names.append("." * level.argval + step.argval)
    return names


def possible_imports(code: CodeType, namespace: dict[str, Any]) -> Iterator[str]:
    """The same and more, without the cost of decoding it."""
    steps = (namespace.get("__package__") or "").split(".")
    packages = [".".join(steps[:count]) for count in range(len(steps) + 1)]
    for nested in nested_codes(code):
        if dis.opmap["IMPORT_NAME"] in nested.co_code[::2]:
            names = nested.co_names
            yield from (f"{package}.{name}".strip(".") for package in packages for name in names)


def imports_by_name(names: set[str]) -> bool:
    return not names.isdisjoint(_IMPORTS_BY_NAME)


def strings_in(code: CodeType) -> list[str]:
    return [each for nested in nested_codes(code) for each in nested.co_consts if type(each) is str]


def cells(function: Any) -> Iterator[tuple[str, Any]]:
    if type(function) is FunctionType:
        pairs = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        # Python 3.14 closes a class's annotations over its whole namespace.
        yield from (pair for pair in pairs if pair[0] != "__classdict__")


def closure_values(function: Any) -> Iterator[tuple[str, Any]]:
    for key, cell in cells(function):
        with contextlib.suppress(ValueError):
            yield key, cell.cell_contents


def is_dunder(name: object) -> bool:
    return isinstance(name, str) and name.startswith("__") and name.endswith("__")
