"""The tables in which each module says what it compiles.

A target is a method of a built-in class, such as `list.append`, or the name of a function or class,
such as "math.sin". A name is safe from whatever has been patched into that module meanwhile.
"""

import importlib.util
import sys
from collections.abc import Callable, Hashable
from types import (
    BuiltinFunctionType,
    ClassMethodDescriptorType,
    CodeType,
    FunctionType,
    MethodDescriptorType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

# Python 3.15 has moved `gcd` and its like.
_EARLIER_HOMES = {"math.integer": "math"}

# A rule takes the path, then the call's own arguments. None means that it has given the result.
RULES: dict[Hashable, Callable[..., Any]] = {}
# Functions that the translator reads in place of a built-in.
REPLACEMENTS: dict[Hashable, Callable[..., Any]] = {}
# The same for `f(*items)`, where the number of items is not known while compiling.
STARRED: dict[Hashable, Callable[..., Any]] = {}
# Each takes the heap, a class and objects of it, and gives the values that their copies would be.
COPIES: dict[type, Callable[..., Any]] = {}
# Each takes the path, a `Known` and whether it is only to be read. None means "copy it".
FORMS: dict[type, Callable[..., Any]] = {}
# The rules that leave it to a replacement to find the types of their arguments, one at a time.
TAKE_UNIONS: set[Hashable] = set()
OUT_OF_LINE: set[CodeType] = set()
# The standard library's functions whose `lru_cache` changes no result.
NEEDLESS_CACHES: set[Hashable] = set()
# Each object of these classes has code of its own, so a loop over a few of them is unrolled.
BUILT_INTO_CODE: set[type] = set()

# The methods of built-in classes.
DESCRIPTORS = (MethodDescriptorType, WrapperDescriptorType, ClassMethodDescriptorType)
_IMMUTABLE_TYPE = 1 << 8


def is_built_in(kind: type) -> bool:
    return bool(kind.__flags__ & _IMMUTABLE_TYPE)


def is_cython_function(kind: type) -> bool:
    """Each version of Cython has its own class for them."""
    return kind.__name__ == "cython_function_or_method"


def key_of(target: Any) -> Hashable:
    """Under which the tables have a function or a class."""
    kind = type(target)
    if kind is BuiltinFunctionType:
        owner = target.__self__
        if owner is None:  # a static method
            return cast(str, target.__qualname__)
        is_named = isinstance(owner, ModuleType) or (isinstance(owner, type) and is_built_in(owner))
        home = owner.__name__ if is_named else ""
        return f"{_EARLIER_HOMES.get(home, home)}.{target.__name__}" if is_named else ""
    if kind is FunctionType:
        return f"{target.__globals__.get('__name__')}.{target.__code__.co_qualname}"
    if kind in DESCRIPTORS:
        return f"{key_of(target.__objclass__)}.{target.__name__}"
    if issubclass(kind, type) and is_built_in(target):
        return f"{target.__module__}.{target.__qualname__}"
    return cast(Hashable, target)


def has_rule(target: Any) -> bool:
    return (key := key_of(target)) in RULES or key in REPLACEMENTS


def _registering(table: dict[Any, Any]) -> Callable[..., Callable[[F], F]]:
    def for_targets(*targets: Any) -> Callable[[F], F]:
        def register(function: F) -> F:
            table.update((key_of(target), function) for target in targets)
            return function

        return register

    return for_targets


rule = _registering(RULES)
replaces = _registering(REPLACEMENTS)
replaces_starred = _registering(STARRED)


def copies(*kinds: type) -> Callable[[F], F]:
    """For these classes, and for their subclasses that have no entry of their own."""
    return lambda function: COPIES.update(dict.fromkeys(kinds, function)) or function


def forms(*kinds: type) -> Callable[[F], F]:
    return lambda function: FORMS.update(dict.fromkeys(kinds, function)) or function


def inherited(table: dict[type, F], kind: type) -> F | None:
    return next((table[base] for base in kind.__mro__ if base in table), None)


def primitive(function: Callable[..., Any]) -> Callable[..., Any]:
    """A rule that replacements call, as if it were a function of its other arguments."""
    return rule(function)(function)


def out_of_line(function: F) -> F:
    """For a replacement that is too large to inline at every call."""
    OUT_OF_LINE.add(function.__code__)
    return function


def methods(name: str, *kinds: type) -> list[Any]:
    """The method of that name of each class."""
    return [getattr(kind, name) for kind in kinds]


def pristine(name: str) -> Any:
    """Another instance of a C module, which nobody has patched."""
    spec = sys.modules[name].__spec__ if name in sys.modules else importlib.util.find_spec(name)
    assert spec
    assert spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
