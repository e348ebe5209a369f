"""`int` and `float` of a str or bytes, which `csrc/strings/parsing.h` reads."""

from pymr._compiler.ir.nodes import INT_MIN, Kind, Node, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import Number, Value
from pymr._compiler.types import texts
from pymr._compiler.types.operators import as_index
from pymr._native import unicode

_MALFORMED, _UNDECIDED = INT_MIN + 1, INT_MIN + 2


def decided(path: Path, word: Node) -> Node:
    path.guard(path.emit("!=", word, _UNDECIDED))
    return word


def checked(path: Path, word: Node) -> Node:
    unicode.connect()
    path.check(path.emit("!=", decided(path, word), _MALFORMED), ValueError)
    return word


def to_int(path: Path, source: Value, base: Value | None) -> Value:
    if isinstance(source, texts.Character) and base is None:
        digit = path.emit("sub", source.code, ord("0"), kind=Kind.INT)
        is_other = path.negate(path.is_below(digit, constant(10)))
        word = texts.ask_if(path, is_other, digit, "pymr_character_to_int", source.code)
        return Number(checked(path, word))
    text, radix = texts.of(path, source), constant(10)
    if base is not None:
        radix = as_index(path, base)
        is_valid = path.emit("and", path.within(radix, 0, 36), path.emit("!=", radix, 1))
        path.check(is_valid, ValueError)
    return Number(checked(path, texts.ask(path, "pymr_str_to_int", text, radix)))


def to_float(path: Path, source: Value) -> Value:
    word = texts.ask(path, "pymr_str_to_float", texts.of(path, source))
    return Number(path.emit("bitcast", checked(path, word), kind=Kind.FLOAT))
