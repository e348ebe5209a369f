"""What `re`'s own parser says of patterns and templates, while compiling."""

import builtins
import functools
import importlib.util
import re
import sys
from typing import Any

from pymr._compiler.symbolic.values import UnsupportedError

# The others print or warn.
_QUIET_FLAGS = int(re.A | re.I | re.L | re.M | re.S | re.U | re.X)
_REFUSED = "has a pattern that `re` refuses or warns of"
_REFUSALS = (re.error, ArithmeticError, LookupError, RecursionError, TypeError, ValueError, Warning)


def _import(name: str, *args: Any) -> Any:
    if name == "warnings":
        raise Warning
    return builtins.__import__(name, *args)


@functools.cache
def _strict_parser() -> Any:
    """A copy that raises in place of warning. Changing the filters would affect other threads."""
    spec = importlib.util.find_spec("re._parser")
    assert spec
    assert spec.loader
    parser = importlib.util.module_from_spec(spec)
    vars(parser)["__builtins__"] = vars(builtins) | {"__import__": _import}
    spec.loader.exec_module(parser)
    return parser


def parsed(source: str | bytes, flags: int) -> Any:
    try:
        return _strict_parser().parse(source, flags & ~re.DEBUG.value)
    except _REFUSALS:
        raise UnsupportedError(_REFUSED) from None


def compiled(source: str | bytes, flags: int) -> re.Pattern[Any]:
    if flags & ~_QUIET_FLAGS:
        raise UnsupportedError("compiles a pattern with such flags")
    parsed(source, flags)
    try:
        pattern: re.Pattern[Any] = re.compile(source, flags)
    except _REFUSALS:
        raise UnsupportedError(_REFUSED) from None
    return pattern


def template_parts(pattern: re.Pattern[Any], template: str | bytes) -> list[str | bytes | int]:
    """Its literal texts, and the numbers of the groups between them."""
    try:
        parts = _strict_parser().parse_template(template, pattern)
    except _REFUSALS:
        raise UnsupportedError("has a replacement that `re` refuses or warns of") from None
    if sys.version_info < (3, 12):
        groups, literals = dict(parts[0]), parts[1]
        parts = [groups.get(index, literal) for index, literal in enumerate(literals)]
    return [part for part in parts if type(part) is int or part]


@functools.lru_cache(maxsize=256)
def certain_groups(pattern: re.Pattern[Any]) -> frozenset[int]:
    """Those that take part in every match."""
    wanted = [*parsed(pattern.pattern, pattern.flags)]
    found = {0}
    for op, args in wanted:
        if op.name == "SUBPATTERN":
            found.add(args[0] or 0)
            wanted += args[-1]
        elif op.name == "ATOMIC_GROUP":
            wanted += args
        elif op.name == "ASSERT" or (op.name.endswith("_REPEAT") and args[0]):
            wanted += args[-1]
    return frozenset(found)
