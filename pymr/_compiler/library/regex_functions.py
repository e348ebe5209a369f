"""The functions of `re`. Its cache of patterns changes no result, so it is left alone."""

import re
import sys
from typing import Any

from pymr._compiler.patterns import syntax
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import NEEDLESS_CACHES, rule
from pymr._compiler.symbolic.values import (
    Known,
    Tuple,
    UnsupportedError,
    Value,
    constant_number,
    constant_string,
    number,
)
from pymr._compiler.types import enums, texts
from pymr._compiler.types.functions import Method

_NO_FLAGS = number(0)
_ESCAPES = {ord(each): "\\" + each for each in "\t\n\v\f\r #$&()*+-.?[\\]^{|}~"}


def _source(path: Path, pattern: Value) -> str | bytes:
    source = texts.fixed(path, pattern)
    if source is None:
        path.translation.heap.lacks_a_constant = True
        raise UnsupportedError("uses a pattern that is not known while compiling")
    return source


@rule("re.compile")
def _compile(path: Path, /, pattern: Value, flags: Value = _NO_FLAGS) -> Value:
    bits = constant_number(enums.mixed_in(flags) if flags.python_type is re.RegexFlag else flags)
    if not isinstance(bits, int):
        raise UnsupportedError("has flags for a pattern that are not known while compiling")
    if pattern.python_type is re.Pattern and not bits:
        return pattern
    source = _source(path, pattern)
    notes, key = path.translation.heap.notes, (re.Pattern, type(source), source, bits)
    if key not in notes:
        notes[key] = Known(syntax.compiled(source, int(bits)))
    made: Value = notes[key]
    return made


def _finding(name: str) -> None:
    @rule(f"re.{name}")
    def find(path: Path, /, pattern: Value, string: Value, flags: Value = _NO_FLAGS) -> None:
        path.call_method(_compile(path, pattern, flags), name, string)


def _editing(name: str, *required: str, limit: str) -> None:
    names = "pattern", *required, limit, "flags"

    @rule(f"re.{name}")
    def edit(path: Path, /, *args: Value, **keywords: Value) -> None:
        # From 3.13, Python warns unless the last two are given by name.
        most = len(names) - 2 * (sys.version_info >= (3, 13))
        given = dict(zip(names, args, strict=False)) | keywords
        is_valid = len(args) <= most and keywords.keys() <= set(names[len(args) :])
        if not (is_valid and given.keys() >= set(names[:-2])):
            raise UnsupportedError(f"calls `{name}` with these arguments")
        pattern = _compile(path, given.pop("pattern"), given.pop("flags", _NO_FLAGS))
        path.call_method(pattern, name, **given)


for _name in ("match", "prefixmatch", "fullmatch", "search", "findall", "finditer"):
    _finding(_name)
_editing("sub", "repl", "string", limit="count")
_editing("subn", "repl", "string", limit="count")
_editing("split", "string", limit="maxsplit")


NEEDLESS_CACHES.add("fnmatch._compile_pattern")


@rule("fnmatch._compile_pattern")
def _wildcard_matcher(path: Path, wildcard: Value, /) -> Value:
    source = _source(path, wildcard)
    if not isinstance(source, str):
        raise UnsupportedError("has a wildcard in bytes")
    pattern = _compile(path, Known(sys.modules["fnmatch"].translate(source)))
    return Method(Known(re.Pattern.match), pattern)


def _escaped(pattern: Any) -> Any:
    if isinstance(pattern, str):
        return pattern.translate(_ESCAPES)
    return pattern.decode("latin-1").translate(_ESCAPES).encode("latin-1")


@rule("re.escape")
def _escape(path: Path, /, pattern: Value) -> Value | None:
    if (fixed := constant_string(pattern)) is not None:
        return Known(_escaped(fixed))
    if pattern.python_type not in texts.KINDS:
        raise UnsupportedError(f"escapes a {pattern.describe()}")
    path.then(texts.derived, Tuple((Known(_escaped), pattern)))
    path.delegate(_escaped, pattern)
    return None
