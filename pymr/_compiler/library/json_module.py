"""`json.loads` and `json.dumps`, as long as nothing that they use has been replaced."""

import codecs
import math
import operator
import sys
from collections.abc import Mapping
from typing import Any

from pymr._compiler.ir.nodes import Builder, Kind, Node, RuntimeFunction, constant
from pymr._compiler.symbolic import fetching
from pymr._compiler.symbolic.descriptions import compared_slots, within
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.program import Stop
from pymr._compiler.symbolic.rules import key_of, primitive, replaces
from pymr._compiler.symbolic.slots import WORD, Slot
from pymr._compiler.symbolic.values import (
    NONE,
    Known,
    Shape,
    Tuple,
    UnsupportedError,
    Value,
    constant_texts,
)
from pymr._compiler.types import documents, texts
from pymr._compiler.types.operators import as_int
from pymr._compiler.types.protocols import require
from pymr._native import objects

_DUMP = RuntimeFunction("pymr_json_dump", gives_a_pair=True)
_REFUSED = objects.constant("PYMR_REFUSED")
_BOM, _OTHER_BOMS = codecs.BOM_UTF8, (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)
_HOOKS = "cls", "object_hook", "object_pairs_hook", "parse_float", "parse_int", "parse_constant"
# Python may take a frame for each level, beyond its caller's.
_FRAMES_NEEDED = objects.constant("PYMR_JSON_DEEPEST") + 120

# What each attribute must be, by its name in the tables or by its value.
_DECODING = {
    "detect_encoding": "json.detect_encoding",
    "_default_decoder.decode.__func__": "json.decoder.JSONDecoder.decode",
    "_default_decoder.raw_decode.__func__": "json.decoder.JSONDecoder.raw_decode",
    "_default_decoder.scan_once.__class__.__module__": "_json",
    "_default_decoder.scan_once.strict": True,
    "_default_decoder.scan_once.object_hook": None,
    "_default_decoder.scan_once.object_pairs_hook": None,
    **({"_default_decoder.scan_once.array_hook": None} if sys.version_info >= (3, 15) else {}),
    "_default_decoder.scan_once.parse_int": "builtins.int",
    "_default_decoder.scan_once.parse_float": "builtins.float",
    "_default_decoder.scan_once.parse_constant.__self__": repr(
        [("-Infinity", -math.inf), ("Infinity", math.inf), ("NaN", math.nan)]
    ),
    "JSONDecoder.__init__": "json.decoder.JSONDecoder.__init__",
    "JSONDecodeError.__init__": "json.decoder.JSONDecodeError.__init__",
    "decoder.JSONDecodeError.__init__": "json.decoder.JSONDecodeError.__init__",
}
_ENCODING = {
    **{
        f"{owner}.{name}{function}": f"json.encoder.JSONEncoder.{name}"
        for owner, function in (("JSONEncoder", ""), ("_default_encoder", ".__func__"))
        for name in ("__init__", "encode", "iterencode", "default")
    },
    **{
        f"{owner}.{name}_separator": text
        for owner in ("JSONEncoder", "_default_encoder")
        for name, text in (("item", ", "), ("key", ": "))
    },
    "_default_encoder.ensure_ascii": True,
    "_default_encoder.allow_nan": True,
    "_default_encoder.sort_keys": False,
    "_default_encoder.indent": None,
    "encoder.c_make_encoder.__module__": "_json",
    "encoder._make_iterencode": "json.encoder._make_iterencode",
    "encoder.encode_basestring": "_json.encode_basestring",
    "encoder.encode_basestring_ascii": "_json.encode_basestring_ascii",
}


_EXPECTED: dict[str, Mapping[str, object]] = {"loads": _DECODING, "dumps": _ENCODING}
_GETTERS = {name: operator.attrgetter(*routes) for name, routes in _EXPECTED.items()}


def _fetch_parts(_: object, name: str) -> list[object] | None:
    """It must be quick, as it may be asked again after each item that is interpreted."""
    try:
        parts = _GETTERS[name](sys.modules.get("json"))
    except AttributeError:
        return None
    return [repr(sorted(each.items())) if isinstance(each, Mapping) else each for each in parts]


def _fetch_error(_: object, __: None) -> object:
    return sys.modules["json"].decoder.JSONDecodeError


def _check_as_usual(path: Path, name: str) -> None:
    recorder = path.translation.recorder
    parts = recorder.fact(recorder.root, _fetch_parts, name)
    if not parts or list(map(key_of, parts)) != list(_EXPECTED[name].values()):
        raise UnsupportedError(f"calls `json.{name}`, a part of which has been replaced")
    limit = recorder.read(
        recorder.root, fetching.fetch_recursion_limit, None, "the recursion limit"
    )
    depth = path.scope.depth if path.scope else constant(0)
    needed = path.emit("add", depth, len(path.frames) + _FRAMES_NEEDED)
    path.guard(path.emit("<", needed, as_int(path, limit)))


@primitive
def _check_unset(path: Path, allowed: Value, /, **options: Value) -> Value:
    for name, value in options.items():
        if value != NONE or name not in constant_texts(allowed):
            raise UnsupportedError(f"passes `{name}` to `json`")
    return NONE


@primitive
def _note_unfollowed_code(path: Path, /) -> Value:
    path.translation.heap.is_partly_followed = True
    return NONE


@replaces("json.loads")
def _loads(s: Any, **options: Any) -> Any:
    _check_unset(_HOOKS, **options)
    if type(s) is bytes:
        # Those are UTF-16 or UTF-32.
        require(0 not in s[:2] and not s.startswith(_OTHER_BOMS))
        s = s.removeprefix(_BOM).decode("utf-8", "surrogatepass")
    return _load(s)


@primitive
def _load(path: Path, text: Value, /) -> None:
    _check_as_usual(path, "loads")
    recorder = path.translation.recorder
    error = recorder.fact(recorder.root, _fetch_error)
    path.translation.heap.has_unbuilt_values = True
    documents.load(path, texts.of(path, text, str), error)


@replaces("json.dumps")
def _dumps(
    obj: Any,
    *,
    ensure_ascii: Any = True,
    allow_nan: Any = True,
    indent: Any = None,
    separators: Any = None,
    sort_keys: Any = False,
    skipkeys: Any = False,
    check_circular: Any = True,
    default: Any = None,
    **options: Any,
) -> Any:
    _check_unset(("cls",), **options)
    # These three matter only for what is handed back.
    if type(skipkeys) is not bool or type(check_circular) is not bool:
        raise TypeError
    if default is not None:
        _note_unfollowed_code()
    if type(ensure_ascii) is not bool or type(allow_nan) is not bool or type(sort_keys) is not bool:
        raise TypeError
    is_indented = indent is not None
    if separators is None:
        separators = "," if is_indented else ", ", ": "
    comma, colon = separators
    if type(indent) is int:
        indent = " " * indent
    spacing = comma, colon, indent if is_indented else ""
    if type(comma) is not str or type(colon) is not str or type(spacing[2]) is not str:
        raise TypeError
    return _dump(obj, spacing, (is_indented, sort_keys, ensure_ascii, allow_nan))


def _needs_the_interpreter(shape: Shape) -> bool:
    """Whether dumping it may run code that has not been followed."""
    kind: Any = shape.holder.kind if shape.holder else shape.constant and shape.constant.target
    is_a_class = shape.code != "CONSTANT" and isinstance(kind, type)
    return is_a_class and kind.__module__ not in ("builtins", "collections")


def _in_a_row(b: Builder, words: Any) -> Node:
    room = b.emit("room", WORD * max(1, len(words)))
    for index, word in enumerate(words):
        b.store(room, WORD * index, word, "arguments")
    return room


@primitive
def _dump(path: Path, value: Value, spacing: Tuple, flags: Tuple, /) -> Value:
    _check_as_usual(path, "dumps")
    heap = path.translation.heap
    value = heap.storable(path, value)
    # A copy of one of Python's objects must have all that is in it.
    whole = Slot(heap, "inputs")
    whole.admit(value)
    whole.mark("needed", "compared")
    shape, stop = value.shape(), path.stop_here("dumps an object of a class of its own")

    def late_stop() -> Stop | None:
        return stop if any(map(_needs_the_interpreter, within([shape], compared_slots))) else None

    heap.late_stops.append(late_stop)
    style = [node for each in spacing.items for node in texts.of(path, each).nodes()]
    style += [as_int(path, flag) for flag in flags.items]
    style += [constant(heap.descriptions.index(each)) for each in map(Known, (None, tuple, list))]

    buffers = texts.buffers(heap)
    buffers.mark("made")
    path.collect()
    description = path.later(lambda _: heap.descriptions.of_shape(shape))
    header = path.run(_DUMP, description, _in_a_row(path, value.nodes()), _in_a_row(path, style))
    header.holder = buffers
    span = path.emit("returned", header, kind=Kind.INT, detail=0)
    path.check(path.emit("!=", span, _REFUSED), ValueError)
    text = texts.Text(header, span)
    texts.spend(path, [text])
    return text
