"""The methods of str and bytes that change case, or test the class of each character."""

from collections.abc import Callable

from pymr._compiler.ir.nodes import Node, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import rule
from pymr._compiler.symbolic.values import Number, Value
from pymr._compiler.types import texts
from pymr._compiler.types.text_searches import is_among
from pymr._compiler.types.texts import KINDS, Character
from pymr._native import objects, unicode

_ASCII = range(0x80)
_CASE_BIT = 32
_YES = objects.constant("PYMR_YES")

# The mappings that each method needs.
_CASES = {
    "lower": ("lower",),
    "upper": ("upper",),
    "casefold": ("casefold",),
    "title": ("title", "lower"),
    "capitalize": ("title", "lower"),
    "swapcase": ("upper", "lower"),
}
_CASE_TESTS = "islower", "isupper", "istitle"
_CLASS_TESTS = "isalnum", "isalpha", "isdecimal", "isdigit", "isnumeric", "isprintable", "isspace"


def _is_wide(path: Path, character: Character) -> Node:
    return path.emit(">=", character.code, len(_ASCII))


def _recasing(method: str) -> Callable[..., Value]:
    def as_text(path: Path, owner: Value, to: int) -> Value:
        text = texts.of(path, owner)
        return texts.make(path, text.kind, "pymr_str_recase", text, to)

    def recase(path: Path, owner: Value, /) -> Value:
        to = objects.constant(f"PYMR_TO_{method.upper()}")
        for mapping in _CASES[method] if owner.python_type is str else ():
            unicode.learn_case(mapping)
        if not isinstance(owner, Character):
            return as_text(path, owner, to)
        changing = [code for code in _ASCII if getattr(chr(code), method)() != chr(code)]
        flip = path.select(is_among(path, owner.code, changing), constant(_CASE_BIT), 0)
        narrow = path.emit("xor", owner.code, flip)
        is_wide = _is_wide(path, owner)
        code = texts.ask_if(path, is_wide, narrow, "pymr_character_recase", owner.code, to)
        # Only one character has a longer lower case, which is not worth a second path.
        if method == "lower":
            path.guard(path.emit(">=", code, 0))
        else:
            path.either(path.emit("<", code, 0), lambda long: long.give(as_text(long, owner, to)))
        return Character(code)

    return recase


def _ask(path: Path, function: str, owner: Value, *args: int) -> Value:
    answer = texts.run(path, function, texts.of(path, owner), *args, only_reads=True)
    return Number(path.emit("==", answer, _YES))


def _testing(method: str) -> Callable[..., Value]:
    def test(path: Path, owner: Value, /) -> Value:
        is_for_bytes = method == "isspace" and owner.python_type is bytes
        traits = objects.constant(f"PYMR_IS_{'BYTE_' * is_for_bytes}{method[2:].upper()}")
        if not isinstance(owner, Character):
            function = "pymr_str_has_case" if method in _CASE_TESTS else "pymr_str_all_have"
            return _ask(path, function, owner, traits)
        if method == "istitle":
            traits |= objects.constant("PYMR_IS_UPPER")
        known = objects.constant("PYMR_IS_KNOWN")
        wide = texts.ask_if(path, _is_wide(path, owner), known, "pymr_character_traits", owner.code)
        path.guard(path.emit("!=", wide, 0))
        narrow = is_among(path, owner.code, [c for c in _ASCII if getattr(chr(c), method)()])
        return Number(path.emit("or", narrow, path.emit("!=", path.emit("and", wide, traits), 0)))

    return test


@rule(str.isascii, bytes.isascii)
def _isascii(path: Path, owner: Value, /) -> Value:
    if isinstance(owner, Character):
        return Number(path.negate(_is_wide(path, owner)))
    text = texts.of(path, owner)
    if text.kind is str:
        return Number(path.emit("==", text.length(path), text.size(path)))
    return Number(path.emit("==", texts.ask(path, "pymr_str_isascii", text), _YES))


@rule(str.isidentifier)
def _isidentifier(path: Path, owner: Value, /) -> Value:
    return _ask(path, "pymr_str_isidentifier", owner)


for _method in (*_CASES, *_CASE_TESTS, *_CLASS_TESTS):
    _rule = _recasing(_method) if _method in _CASES else _testing(_method)
    rule(*(getattr(kind, _method) for kind in KINDS if hasattr(kind, _method)))(_rule)
