"""`unicodedata`, from tables that the running interpreter fills when they are first needed."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import primitive, pristine, replaces
from pymr._compiler.symbolic.values import Known, Number, UnsupportedError, Value
from pymr._compiler.types import texts
from pymr._compiler.types.protocols import require

# The alphabets, punctuation and kana come before this.
_TABULATED = 0x3100
# The common ideographs are all alike, and like this letter.
_FIRST_IDEOGRAPH, _LAST_IDEOGRAPH, _ALEF = 0x4E00, 0x9FFF, 0x5D0
_JAMO = range(0x1100, 0x1200)
_FORMS = "NFC", "NFKC", "NFD", "NFKD"


def _for_each(function: str, *args: str) -> list[Any]:
    ask = functools.partial(getattr(pristine("unicodedata"), function), *args)
    return list(map(ask, map(chr, range(_TABULATED))))


@functools.cache
def _categories() -> str:
    return "".join(_for_each("category"))


@functools.cache
def _classes() -> bytes:
    return bytes(_for_each("combining"))


@functools.cache
def _stability(form: str) -> bytes:
    """Whether composing leaves each alone. Only a mark or a jamo can join what comes before it."""
    return bytes(
        normal == chr(code) and _categories()[2 * code] != "M" and code not in _JAMO
        for code, normal in enumerate(_for_each("normalize", form))
    )


@functools.cache
def _decompositions(form: str) -> str:
    return "".join(_for_each("normalize", form))


@functools.cache
def _starts(form: str) -> bytes:
    """Of each character's decomposition among them all, in two bytes."""
    sizes = (len(each.encode()) for each in _for_each("normalize", form))
    return b"".join(start.to_bytes(2) for start in itertools.accumulate(sizes, initial=0))


@primitive
def _table(path: Path, build: Known, /, *args: Known) -> Value:
    builder: Callable[..., str | bytes] = build.target
    return texts.literal(path, builder(*(arg.target for arg in args)))


@primitive
def _fixed_form(path: Path, form: Value, /) -> Value:
    if (name := path.translation.recorder.fixed_string(form)) not in _FORMS:
        raise UnsupportedError("normalizes to a form that is not a constant")
    return Known(name)


def _code(character: Any) -> int:
    require(type(character) is str and len(character) == 1)
    if ord(character) < _TABULATED:
        return ord(character)
    require(_FIRST_IDEOGRAPH <= ord(character) <= _LAST_IDEOGRAPH)
    return _ALEF


@replaces("unicodedata.category")
def _category(character: Any, /) -> Any:
    start = 2 * _code(character)
    return _table(_categories)[start : start + 2]


@replaces("unicodedata.combining")
def _combining(character: Any, /) -> Any:
    return _table(_classes)[_code(character)]


@replaces("unicodedata.normalize")
def _normalize(form: Any, text: Any, /) -> Any:
    form = _fixed_form(form)
    if type(text) is not str:
        raise TypeError
    if text.isascii():
        return text
    if form == "NFC" or form == "NFKC":
        for character in text:
            require(_table(_stability, form)[_code(character)])
        return text
    decomposed = "".join([_decomposed(form, character) for character in text])
    earlier = 0
    for character in decomposed:
        # Marks that are out of order would have to be sorted.
        rank = _combining(character)
        require(rank == 0 or rank >= earlier)
        earlier = rank
    return decomposed


def _decomposed(form: Any, character: Any) -> Any:
    starts, code = _table(_starts, form), _code(character)
    if code != ord(character):
        return character
    start = starts[2 * code] << 8 | starts[2 * code + 1]
    stop = starts[2 * code + 2] << 8 | starts[2 * code + 3]
    return _between(_table(_decompositions, form), start, stop)


@primitive
def _between(path: Path, text: texts.Text, start: Number, stop: Number, /) -> Value:
    return text.view(path, start.node, stop.node)
