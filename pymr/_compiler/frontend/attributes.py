"""Reading an attribute, and the names that a module or `super` gives."""

from collections import Counter, OrderedDict
from types import FunctionType, ModuleType, SimpleNamespace

import numpy as np

from pymr._compiler.arrays import scalars
from pymr._compiler.frontend import closures
from pymr._compiler.library import numpy_random
from pymr._compiler.symbolic import fetching
from pymr._compiler.symbolic.paths import Path, RaisesError
from pymr._compiler.symbolic.rules import is_built_in, rule
from pymr._compiler.symbolic.values import (
    NONE,
    Known,
    Number,
    Raised,
    Range,
    UnsupportedError,
    Value,
    constant_number,
    constant_texts,
)
from pymr._compiler.types import classes, instances, numbers, ranges, rngs


def attribute(path: Path, owner: Value, name: str) -> Value | None:
    if isinstance(owner, Raised) and name != "__class__":
        return instances.exception_field(path, owner, name)
    if isinstance(owner, Number) and owner.numpy_type:
        return scalars.field(owner, name) or owner.attribute(path, name)
    field = (
        ranges.field(owner, name) if isinstance(owner, Range) else numbers.field(path, owner, name)
    )
    return field or owner.attribute(path, name)


def _fetch_has_attributes(owner: object, _: None) -> bool:
    return bool(vars(owner))


def known_attribute(path: Path, owner: Known, name: str) -> Value | None:
    kind, recorder = owner.python_type, path.translation.recorder
    if owner == NONE and not hasattr(None, name):
        raise RaisesError(AttributeError)
    if owner.target is np and name == "random":
        # NumPy imports it now, if nothing has yet.
        numpy_random.enter_rules()
    if kind in rngs.KINDS and isinstance(rng := owner.resolved(path), rngs.Rng):
        return rng.attribute(path, name)
    has_own = not is_built_in(kind) or kind in (type, ModuleType, SimpleNamespace, FunctionType)
    if kind in (Counter, OrderedDict):
        if recorder.fact(owner, _fetch_has_attributes):
            raise UnsupportedError(f"uses a {owner.describe()} that has attributes of its own")
    elif has_own and name != "__class__":
        found = recorder.find(owner, fetching.fetch_attribute, name)
        if isinstance(found, Known) and type(found.target) is fetching.Property:
            recorder.read(found, getattr, "getter", name).call(path, [], {})
            return None
        if found:
            return found
        if not issubclass(kind, tuple):
            is_absent = classes.traits(path, kind) and not path.method(kind, name)
            if is_absent and path.may_catch:
                raise RaisesError(AttributeError)
            raise UnsupportedError(
                f"needs `.{name}` of a {owner.describe()}, which compiled code cannot read"
            )
    is_method = classes.is_method(type(getattr(path.method(kind, name), "target", None)))
    if is_method or name == "__class__" or isinstance(form := owner.resolved(path), Known):
        return classes.class_attribute(path, owner, name)
    return form.attribute(path, name)


@rule(super)
def _super(path: Path, after: Value | None = None, instance: Value | None = None, /) -> Value:
    code = path.frame.listing.code
    if after is None and "__class__" in code.co_freevars and code.co_argcount:
        after, instance = (
            closures.cell_value(path, "__class__"),
            path.frame.variables.get(code.co_varnames[0]),
        )
    if not (isinstance(after, Known) and isinstance(after.target, type) and instance):
        raise UnsupportedError("calls `super` with these arguments")
    return classes.Super(after.target, instance)


def import_module(path: Path, name: str) -> None:
    """One that has been imported already has nothing left to do."""
    level, wanted = path.pop_many(2)
    if constant_number(level) or (wanted != NONE and "*" in constant_texts(wanted)):
        raise UnsupportedError("imports a module")
    recorder = path.translation.recorder
    names = [name, name.partition(".")[0]] if wanted == NONE else [name]
    for each in names:
        module = recorder.find(recorder.root, fetching.fetch_module, each)
        if module is None or module.python_type is not ModuleType:
            raise UnsupportedError("imports a module")
    path.give(module)
