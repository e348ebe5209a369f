"""Instances of the user's classes, dataclasses among them, and exceptions."""

import builtins
import functools
import itertools
from types import MemberDescriptorType
from typing import Any

from pymr._compiler.ir.nodes import Builder, Kind, Node, constant
from pymr._compiler.symbolic.examples import distinct
from pymr._compiler.symbolic.heap import HEADER_BYTES, Heap, Holder, Object, stand_in
from pymr._compiler.symbolic.paths import Path, RaisesError
from pymr._compiler.symbolic.rules import copies, methods, primitive, rule
from pymr._compiler.symbolic.slots import Slot
from pymr._compiler.symbolic.values import (
    NONE,
    Keywords,
    Known,
    Number,
    Raised,
    Shape,
    Tuple,
    UnsupportedError,
    Value,
    constant_text,
    make_tuple,
    value_class,
)
from pymr._compiler.types import classes
from pymr._compiler.types.classes import Traits
from pymr._compiler.types.iterators import NOTHING
from pymr._compiler.types.protocols import is_in_c, require
from pymr._native import objects

_ATTRIBUTES_SET = objects.offset("pymr_instance", "attributes_set")
_ABSTRACT = 1 << 20


class ClassHolder(Holder):
    """All the instances of a class have one layout, so an object is copied only once."""

    def __init__(self, heap: Heap, kind: type, traits: Traits) -> None:
        super().__init__("INSTANCE", kind, {}, HEADER_BYTES)
        self._heap = heap
        self.traits = traits
        self.is_hashable = traits.is_hashable
        self._examples: list[list[Any]] = []
        self._seen: set[int] = set()
        if isinstance(traits.compared, tuple):
            self.compared = len(traits.compared)
            for name in traits.compared:
                self.attribute(name)
        elif traits.compared is False:
            self.compared = "BY_USER_CODE"

    def attribute(self, name: str) -> Slot:
        if name not in self.slots:
            self.slots[name] = Slot(self._heap, "attributes")
            for examples in self._examples:
                self._expect(name, examples)
        return self.slots[name]

    def computed(self, name: str) -> Slot:
        """For a `cached_property`. To read it from one of Python's objects would run its code."""
        if name not in self.slots:
            self.slots[name] = Slot(self._heap, "attributes")
            self.slots[name].mark("computed")
        return self.slots[name]

    def names_in_examples(self) -> list[str]:
        dicts = (
            vars(each) for group in self._examples for each in group if self.kind.__dictoffset__
        )
        return [
            name
            for name in dict.fromkeys(itertools.chain.from_iterable(dicts))
            if type(name) is str
        ]

    def expect(self, examples: list[Any]) -> None:
        self.mark("copied")
        fresh = [each for each in distinct(examples) if id(each) not in self._seen]
        if fresh:
            self._seen.update(map(id, fresh))
            self._examples.append(fresh)
            for name, slot in self.slots.items():
                if "computed" not in slot.flags:
                    self._expect(name, fresh)

    def _expect(self, name: str, examples: list[Any]) -> None:
        def values() -> list[tuple[str | None, list[Any]]]:
            found = [getattr(each, name, NOTHING) for each in examples]
            return [(None, [each for each in found if each is not NOTHING])]

        self.slots[name].expect(values)


def _holder(heap: Heap, kind: type) -> ClassHolder | None:
    if (ClassHolder, kind) not in heap.notes:
        traits = heap.recorder.fact(Known(kind), classes.fetch_traits)
        heap.notes[ClassHolder, kind] = traits and ClassHolder(heap, kind, traits)
    holder: ClassHolder | None = heap.notes[ClassHolder, kind]
    return holder


@value_class
class Instance(Object):
    """While `__init__` runs, `is_new` says that it cannot be a copy of one of Python's."""

    header: Node
    kind: type
    is_new: bool = False

    @property
    def python_type(self) -> type:
        return self.kind

    def shape(self) -> Shape:
        return Value.shape(self) if issubclass(self.kind, BaseException) else super().shape()

    def widened(self, path: Path) -> "Instance":
        return Instance(self.header, self.kind) if self.is_new else self

    def is_stored(self, path: Path, name: str) -> bool:
        """Whether the instance has room for that attribute, which is then what reading it gives."""
        found = path.method(self.kind, name)
        if found and hasattr(found.python_type, "__get__"):
            return found.python_type is MemberDescriptorType and not issubclass(
                self.kind, BaseException
            )
        return bool(self.kind.__dictoffset__)

    def place_of(self, path: Path, name: str) -> tuple[Slot, Node]:
        holder: ClassHolder = self.header.holder
        return holder.attribute(name), holder.address(path, self.header, name)

    def is_set(self, path: Path, name: str) -> Node:
        slot, address = self.place_of(path, name)
        slot.mark("needed")

        def test(b: Builder, address: Node) -> Node:
            return b.emit("!=", slot.tag(b, address), 0) if slot.variants else constant(False)

        return path.later(test, address, kind=Kind.BOOL)

    def attribute(self, path: Path, name: str) -> Value | None:
        found = path.method(self.kind, name)
        if isinstance(found, Known) and found.python_type is functools.cached_property:
            self._read_cached(path, found, name)
            return None
        if name == "args" and found == path.method(BaseException, name):
            path.delegate(_arguments, self)
            return None
        if not self.is_stored(path, name):
            if (
                isinstance(found, Known)
                and classes.is_method(found.python_type)
                and self.kind.__dictoffset__
            ):
                self.holder.methods[name] = found
            return classes.class_attribute(path, self, name)
        is_default = found is not None and found.python_type is not MemberDescriptorType
        if is_default and name not in self.header.holder.traits.fields:
            path.either(path.negate(self.is_set(path, name)), Path.give, found)
        elif path.may_catch and not is_default:
            path.check(self.is_set(path, name), AttributeError)
        slot, address = self.place_of(path, name)
        slot.read(path, address, Path.give)
        return None

    def _read_cached(self, path: Path, getter: Known, name: str) -> None:
        recorder = path.translation.recorder
        if not self.kind.__dictoffset__ or recorder.fact(getter, getattr, "attrname") != name:
            raise UnsupportedError(f"reads `.{name}` of a {self.describe()}")
        self.header.holder.computed(name)
        function = recorder.read(getter, getattr, "func", name)
        path.delegate(_cached, self, Known(name), function)

    def set(self, path: Path, name: str, value: Value) -> None:
        heap = path.translation.heap
        if not self.is_new:
            heap.will_change(path, self)
        value = heap.storable(path, value)
        slot, address = self.place_of(path, name)
        fields = self.header.holder.traits.fields
        if name in fields or not self.kind.__dictoffset__:
            # A dataclass sets its fields in order, and before any other attribute.
            rank = constant(fields.index(name) + 1 if name in fields else 1)
        else:
            rank = path.later(
                functools.partial(self._rank, self.header.holder), self.header, address
            )
        slot.write(path, address, value, rank=rank)

    def _rank(self, holder: "ClassHolder", b: Builder, header: Node, address: Node) -> Node:
        """A returned instance's `__dict__` must have the order in which it was filled."""
        if not holder.has("returned"):
            return constant(0)
        earlier = b.emit("shr", b.load(address, 0, "attributes"), 32)
        is_new = b.emit("==", earlier, 0)
        count = b.emit("add", b.load(header, _ATTRIBUTES_SET, "headers"), b.emit("to_int", is_new))
        b.store(header, _ATTRIBUTES_SET, count, "headers")
        return b.select(is_new, b.emit("add", count, len(holder.traits.fields)), earlier)


@primitive
def has_stored(path: Path, instance: Instance, name: Known, /) -> Value:
    """This and the next two pass over whatever the class has under that name."""
    return Number(instance.is_set(path, name.target))


@primitive
def stored(path: Path, instance: Instance, name: Known, /) -> None:
    slot, address = instance.place_of(path, name.target)
    slot.read(path, address, Path.give)


@primitive
def store(path: Path, instance: Instance, name: Known, value: Value, /) -> Value:
    instance.set(path, name.target, value)
    return NONE


def _cached(instance: Any, name: str, function: Any) -> Any:
    if not has_stored(instance, name):
        store(instance, name, function(instance))
    return stored(instance, name)


@copies(object)
def _copies(heap: Heap, kind: type, examples: list[Any], is_captured: bool) -> list[Value]:
    holder = None if issubclass(kind, BaseException) else _holder(heap, kind)
    if holder is None:
        return []
    holder.expect(examples)
    return [Instance(stand_in(holder=holder), kind)]


# ---- Making one ----


def _allocate(path: Path, kind: type) -> Instance:
    heap = path.translation.heap
    holder = _holder(heap, kind)
    if holder is None or kind.__flags__ & _ABSTRACT or kind.__module__ == "types":
        raise UnsupportedError(f"makes a {kind.__name__}")
    return Instance(heap.new(path, holder), kind)


def construct(path: Path, kind: type, args: list[Value], keywords: Keywords) -> None:
    new, init = path.method(kind, "__new__"), path.method(kind, "__init__")
    assert new
    assert init
    is_exception = classes.is_exception(kind)
    if new.python_type is staticmethod:
        path.delegate(_made_by_new, Known(kind), *(arg.shared(path) for arg in args), **keywords)
    elif new != path.method(object, "__new__") and not is_exception:
        raise UnsupportedError(f"calls `{kind.__name__}`")
    elif not is_in_c(init):
        made = _allocate(path, kind)
        _keep_arguments(path, made, *args)
        path.then(_initialized, made)
        init.call(path, [Instance(made.header, kind, is_new=True), *args], keywords)
    elif is_exception and not keywords and classes.traits(path, kind):
        path.give(Raised(kind, make_tuple(arg.shared(path) for arg in args)))
    elif args or keywords:
        raise UnsupportedError(f"calls `{kind.__name__}` with these arguments")
    else:
        path.give(_allocate(path, kind))


@primitive
def _initialized(path: Path, made: Value, result: Value, /) -> Value:
    if result != NONE:
        raise RaisesError(TypeError)
    return made


def _made_by_new(kind: Any, /, *args: Any, **keywords: Any) -> Any:
    made = kind.__new__(kind, *args, **keywords)
    if isinstance(made, kind) and type(made).__init__ is not object.__init__:
        require(type(made).__init__(made, *args, **keywords) is None)
    return made


@rule(object.__new__)
def _new(path: Path, kind: Value, /) -> Value:
    if not (isinstance(kind, Known) and isinstance(kind.target, type)) or classes.is_exception(
        kind.target
    ):
        raise UnsupportedError("calls `object.__new__` with this argument")
    return _allocate(path, kind.target)


_EXCEPTIONS = [
    kind
    for kind in vars(builtins).values()
    if isinstance(kind, type) and classes.is_exception(kind)
]
rule(object.__init__)(lambda path, instance, /: NONE)


def _is_cheap_to_keep(value: Value) -> bool:
    if isinstance(value, Tuple):
        return value.kind is not list and all(map(_is_cheap_to_keep, value.items))
    return isinstance(value, Number | Object) or value == NONE or constant_text(value) is not None


@rule(*methods("__init__", *_EXCEPTIONS))
def _keep_arguments(path: Path, instance: Value, /, *args: Value) -> Value:
    """Of an exception. None stands for any that are dear to keep."""
    if isinstance(instance, Instance) and issubclass(instance.kind, BaseException):
        instance.set(path, "args", Tuple(args) if _is_cheap_to_keep(Tuple(args)) else NONE)
    return NONE


def _arguments(exception: Any) -> Any:
    if (args := stored(exception, "args")) is None:
        raise TypeError
    return args


def exception_field(path: Path, exception: Raised, name: str) -> Value:
    if (
        name != "args"
        or exception.args is None
        or path.method(exception.kind, name) != path.method(BaseException, name)
    ):
        raise UnsupportedError(f"reads `.{name}` of a {exception.describe()}")
    return exception.args
