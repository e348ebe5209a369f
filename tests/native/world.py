"""Plays the compiler's part: describes values to the runtime, and lays them out in a heap.

A description is a class such as int or str, None, a tuple of descriptions, or one of the classes
below. Where a slot is described, a list gives its variants.
"""

import enum
import struct
from collections import deque
from typing import NamedTuple

import numpy as np

from pymr._native import _lists, objects
from pymr._native._core import ffi, lib

CANNOT_TELL, ABSENT = 0, 1
NUMBERS = {int: "INT", "unsigned": "UNSIGNED", float: "FLOAT", bool: "BOOL", complex: "COMPLEX"}
NUMPY_KINDS = {"i": int, "u": "unsigned", "f": float, "b": bool}
FORMATS = {"INT": "q", "UNSIGNED": "Q", "FLOAT": "d", "BOOL": "?"}
CONTAINERS = {list: "LIST", tuple: "TUPLE", deque: "DEQUE", set: "SET", frozenset: "FROZENSET"}
SHAPE_CODES = ffi.typeof("pymr_shape_code").elements


class Row(NamedTuple):
    """A named tuple's shape, or with no class, a hidden one."""

    cls: type | None
    parts: tuple


class Opaque(NamedTuple):
    cls: type


class Of:
    """A container with those slots, or an instance with those `fields`."""

    def __init__(self, cls, *slots, fields=None, factory=None, **flags):
        self.cls, self.slots, self.fields, self.factory = cls, slots, fields, factory
        self.flags = {"compared": -1, "is_hashable": 1, "keeps_order": 1} | flags


def is_plain(spec):
    return spec in (int, None) or (type(spec) is tuple and all(map(is_plain, spec)))


def code_of(shape):
    return SHAPE_CODES[shape.code].removeprefix("PYMR_SHAPE_")


def poke(address, format, *values):
    data = struct.pack(format, *values)
    ffi.memmove(ffi.cast("char *", address), data, len(data))


def as_list(pointer):
    return ffi.cast("pymr_list *", pointer)


def as_table(pointer):
    return ffi.cast("pymr_table *", pointer)


class World:
    def __init__(self):
        self.constants, self.memory, self.types, self.made = [], [], {}, {}
        self.symbols = _lists.Arena((), None)
        self.heap = ffi.gc(lib.pymr_heap_open(), lib.pymr_heap_close)

    # ---- Descriptions ----

    def index(self, constant):
        if not any(each is constant for each in self.constants):
            self.constants.append(constant)
        return next(i for i, each in enumerate(self.constants) if each is constant)

    def array(self, c_struct, rows):
        self.memory.append(objects.new(f"{c_struct}[]", rows))
        return self.memory[-1]

    def shape_fields(self, spec):
        parts, more = (), {"words": 1}
        if isinstance(spec, Of):
            code, more["type"] = "OBJECT", self.type(spec)
        elif isinstance(spec, Opaque):
            code, more["constant"] = "OPAQUE", self.index(spec.cls)
        elif isinstance(spec, tuple):
            cls, parts = spec if isinstance(spec, Row) else (tuple, spec)
            code, more = "TUPLE" if cls else "HIDDEN", {"constant": self.index(cls)}
        elif spec is None:
            code, more = "CONSTANT", {"constant": self.index(None), "hash": hash(None)}
        elif spec in NUMBERS:
            code, more["words"] = NUMBERS[spec], 1 + (spec is complex)
        elif issubclass(spec, np.generic):
            code, more = "NUMPY", {"constant": self.index(spec)}
            parts = [NUMPY_KINDS[np.dtype(spec).kind]]
        elif spec in (str, bytes):
            code = spec.__name__.upper()
            more = {"words": 2, "constant": self.index(spec), "hash_key": objects.hash_key()}
        else:
            assert issubclass(spec, enum.Enum)
            code, more["constant"] = "SYMBOL", self.index(spec)
        parts = list(map(self.shape_fields, parts))
        return {
            "code": objects.constant(f"PYMR_SHAPE_{code}"),
            "words": sum(part["words"] for part in parts),
            "count": len(parts),
            "parts": self.array("pymr_shape", parts),
        } | more

    def slot_fields(self, spec, offset=0):
        is_tagged = isinstance(spec, list)
        shapes = list(map(self.shape_fields, spec if is_tagged else [spec]))
        return {
            "offset": offset,
            "size": 8 * (is_tagged + max(each["words"] for each in shapes)) if shapes else 0,
            "is_tagged": is_tagged,
            "has_objects": ".Of object" in repr(spec)
            or "'str'" in repr(spec)
            or "'bytes'" in repr(spec),
            "count": len(shapes),
            "variants": self.array("pymr_shape", [s | {"tag": t} for t, s in enumerate(shapes, 1)]),
        }

    def slot(self, spec):
        return self.array("pymr_slot", [self.slot_fields(spec)])

    def type(self, spec):
        if spec in self.types:
            return self.types[spec]
        made = self.types[spec] = objects.new("pymr_class *")
        code = "DICT" if issubclass(spec.cls, dict) else CONTAINERS.get(spec.cls, "INSTANCE")
        size = {"INSTANCE": objects.size("pymr_instance"), "DICT": 8}.get(code, 8 * ("SET" in code))
        slots = []
        for name, each in spec.fields.items() if spec.fields else enumerate(spec.slots):
            slots.append(self.slot_fields(each, size) | {"name": self.index(name)})
            if each is bool and not size:
                slots[-1]["size"] = 1
            size += slots[-1]["size"]
        made[0] = {
            "code": objects.constant(f"PYMR_CLASS_{code}"),
            "constant": self.index(spec.cls),
            "factory": self.index(spec.factory) if spec.factory else -1,
            "size": size,
            "has_plain_keys": bool(spec.slots) and is_plain(spec.slots[0]),
            "has_text_in_keys": not (spec.slots and is_plain(spec.slots[0])),
            "count": len(slots),
            "slots": self.array("pymr_slot", slots),
        } | spec.flags
        return made

    # ---- Values, as a kernel would make them ----

    def fits(self, shape, value):
        code = code_of(shape)
        if code in ("INT", "UNSIGNED"):
            least = -(2**63) if code == "INT" else 0
            return type(value) is int and least <= value < least + 2**64
        if code in NUMBERS.values():
            return NUMBERS.get(type(value)) == code
        if code in ("TUPLE", "HIDDEN"):
            return (
                type(value) is (self.constants[shape.constant] or tuple)
                and len(value) == shape.count
                and all(map(self.fits, shape.parts[0 : shape.count], value))
            )
        constant = self.constants[(shape.type if code == "OBJECT" else shape).constant]
        return constant is (value if code == "CONSTANT" else type(value))

    def write(self, shape, at, value):
        code = code_of(shape)
        if code in FORMATS:
            poke(at, FORMATS[code], value)
        elif code == "COMPLEX":
            poke(at, "dd", value.real, value.imag)
        elif code == "NUMPY":
            self.write(shape.parts, at, value.item())
        elif code in ("SYMBOL", "OPAQUE"):
            poke(at, "Q", self.symbols.symbol(value) if code == "SYMBOL" else id(value))
        elif code in ("STR", "BYTES"):
            poke(at, "QQ", *self.symbols.text(value))
        elif code == "OBJECT":
            poke(at, "Q", objects.address(self.make_as(shape.type, value)))
        elif code != "CONSTANT":
            for part, each in zip(shape.parts[0 : shape.count], value):
                self.write(part, at, each)
                at += 8 * part.words

    def fill(self, slot, at, value, rank=0):
        shape = next(each for each in slot.variants[0 : slot.count] if self.fits(each, value))
        if slot.is_tagged:
            poke(at, "ii", shape.tag, rank)
        self.write(shape, at + 8 * slot.is_tagged, value)

    def key(self, table, value):
        slot = table.object.type.slots
        words = ffi.new("int64_t[]", slot.size // 8 + 1)
        self.fill(slot, objects.address(words), value)
        return words

    def look_up(self, table, value, verb="find"):
        key, type = self.key(table, value), table.object.type
        words = type.slots.size // 8
        if type.has_plain_keys and words in (1, 2):
            return getattr(lib, f"pymr_table_{verb}_{words}")(self.heap, table, *key[0:words])
        return getattr(lib, f"pymr_table_{verb}")(self.heap, table, key)

    def put(self, table, key, value=None):
        entry = self.look_up(table, key, "add")
        assert entry > ABSENT
        if table.object.type.count == 2:
            slot = table.object.type.slots[1]
            self.fill(slot, entry + slot.offset, value)

    def remove(self, table, entry):
        assert lib.pymr_table_remove(self.heap, table, ffi.cast("char *", entry))

    def make(self, spec, value):
        self.made.clear()
        return self.make_as(self.type(spec), value)

    def make_as(self, type, value):
        if (id(value), type) in self.made:
            return self.made[id(value), type][0]
        made = lib.pymr_new(self.heap, type)
        self.made[id(value), type] = made, value
        if isinstance(value, list | tuple | deque):
            made = as_list(made)
            assert lib.pymr_list_splice(self.heap, made, 0, 0, objects.NULL, 0, len(value))
            for i, item in enumerate(value):
                self.fill(type.slots, objects.address(made.items) + i * type.size, item)
            if isinstance(value, deque) and value.maxlen is not None:
                made.maxlen = value.maxlen
        elif isinstance(value, dict | set | frozenset):
            made = as_table(made)
            for key in value:
                self.put(made, key, value[key] if isinstance(value, dict) else None)
        else:
            slots = {self.constants[slot.name]: slot for slot in type.slots[0 : type.count]}
            for rank, name in enumerate(getattr(value, "__dict__", slots)):
                at = objects.address(made) + slots[name].offset
                self.fill(slots[name], at, getattr(value, name), rank)
        return made

    # ---- The boundary ----

    def arena(self, parent=None):
        return _lists.Arena(tuple(self.constants), parent or self.symbols)

    def copy(self, spec, items, arena=None):
        """The items' words, in rows, and their tags."""
        slot = self.slot(spec)
        self.memory.append(arena := arena or self.arena())
        values = np.zeros((len(items), max(slot[0].size // 8, 1)), np.int64)
        tags = np.zeros(len(items), np.uint8)
        assert arena.copy(objects.address(slot), items, 0, values, tags) == np.count_nonzero(tags)
        return values, tags.tolist()

    def copy_of(self, spec, value):
        values, tags = self.copy(spec, [value])
        assert tags == [0]
        return ffi.cast("pymr_object *", int(values[0, 0]))

    def box_words(self, shape, words):
        """NotImplemented if it cannot be kept."""
        kept = lib.pymr_keep(self.heap, shape, ffi.cast("void *", words))
        if not kept:
            return NotImplemented
        return _lists.box(struct.pack("q", kept), 8, b"\x01", (b"o",), tuple(self.constants))[0]

    def box(self, pointer):
        shape = objects.new("pymr_shape *", {"code": lib.PYMR_SHAPE_OBJECT, "words": 1})
        return self.box_words(shape, objects.new("void **", pointer))

    def read(self, slot, at):
        """For a slot that starts at that address."""
        tag = ffi.cast("int32_t *", at)[0] if slot.is_tagged else 1
        return self.box_words(slot.variants + tag - 1, at + 8 * slot.is_tagged)

    def key_of(self, table, entry):
        return self.read(table.object.type.slots, entry + 8)

    def iterate(self, table):
        """A set's keys, or None if their order is not known."""
        keys, position = [], 0
        while (found := lib.pymr_set_next(self.heap, table, position)) > 0:
            position, number = divmod(found, 2**32)
            entry = objects.address(table.entries) + number * table.object.type.size
            keys.append(self.key_of(table, entry))
        return keys if found else None

    def collect(self, *roots):
        self.made.clear()
        words = objects.new("int64_t[]", [0, len(roots), *map(objects.address, roots), 0])
        lib.pymr_collect(self.heap, ffi.cast("pymr_roots *", words))
