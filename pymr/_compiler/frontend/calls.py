"""Calls from compiled code: a built-in becomes its rule, and a Python function is followed."""

import enum
import functools
import inspect
from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

import numpy as np

from pymr._compiler.arrays.naming import is_numpys
from pymr._compiler.frontend import conversions, exceptions
from pymr._compiler.frontend.routines import Routines, calls_in_progress
from pymr._compiler.symbolic import fetching, listings, rules
from pymr._compiler.symbolic.captures import is_singular
from pymr._compiler.symbolic.frames import Frame
from pymr._compiler.symbolic.paths import ConvertFirstError, Path
from pymr._compiler.symbolic.values import Keywords, Known, Library, UnsupportedError, Value
from pymr._compiler.types import instances, texts
from pymr._compiler.types.arguments import bind
from pymr._compiler.types.functions import Generator
from pymr._compiler.types.protocols import spread_tuple

_NEVER_FOLLOWED = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_DEEPEST_INLINING = 50
# Of one built-in inside itself, as when comparing lists of lists.
_DEEPEST_NESTING = 3
# The instructions that all the copies of a helper may have. Without objects there may be a vector
# form, which has no calls.
_MOST_INLINED, _MOST_INLINED_FOR_NUMBERS = 150, 2000


def delegate(path: Path, function: Any, args: list[Value], keywords: Keywords) -> None:
    callee = Library(function) if type(function) is FunctionType else Known(function)
    call_known(path, callee, args, keywords)


def call_known(path: Path, callee: Known, args: list[Value], keywords: Keywords) -> None:
    target = callee.target
    is_function = type(target) is FunctionType
    if not is_function and not is_singular(target):
        _call_object(path, callee, args, keywords)
        return
    key = rules.key_of(target)
    if type(target) in rules.DESCRIPTORS[:2] and not (
        args and issubclass(args[0].python_type, target.__objclass__)
    ):
        raise UnsupportedError(f"calls `{target.__qualname__}` on another type")
    path.translation.calls_numpy |= is_numpys(target)
    if key in rules.RULES:
        _apply(path, rules.RULES[key], target, args, keywords)
    elif key in rules.REPLACEMENTS:
        _call_function(path, Library(rules.REPLACEMENTS[key]), args, keywords)
    elif is_function:
        _call_function(path, callee, args, keywords)
    elif type(target) in (enum.EnumType, np.ufunc):
        path.call_method(callee, "__call__", *args, **keywords)
    elif isinstance(target, type):
        instances.construct(path, target, args, keywords)
    else:
        name = getattr(target, "__qualname__", None) or getattr(target, "__name__", target)
        raise UnsupportedError(f"calls `{name}`")


def _apply(
    path: Path, rule: Callable[..., Any], target: Any, args: list[Value], keywords: Keywords
) -> None:
    try:
        result = rule(path, *args, **keywords)
    except ConvertFirstError as wanted:
        conversions.call_after(path, wanted, target, args, keywords)
        return
    except TypeError as error:
        if error.__traceback__ and error.__traceback__.tb_next:
            raise
        raise UnsupportedError(f"calls `{target.__name__}` with these arguments") from None
    if isinstance(result, texts.Text) and not keywords and _is_a_method_of_text(target):
        texts.derive(path, result, target, *args)
    path.give(result)


def _is_a_method_of_text(target: Any) -> bool:
    return type(target) in rules.DESCRIPTORS[:2] and target.__objclass__ in texts.KINDS


def _fetch_owners_method(method: Any, _: None) -> object:
    return getattr(type(method.__self__), method.__name__, fetching.MISSING)


def _call_object(path: Path, callee: Known, args: list[Value], keywords: Keywords) -> None:
    recorder, kind = path.translation.recorder, type(callee.target)

    def part(name: str) -> Any:
        return recorder.read(callee, getattr, name, name)

    if kind is MethodType:
        part("__func__").call(path, [part("__self__"), *args], keywords)
    elif issubclass(kind, BuiltinFunctionType):
        method = recorder.read(callee, _fetch_owners_method, None, f"`{callee.target.__name__}`")
        method.call(path, [part("__self__"), *args], keywords)
    elif kind is functools.partial:
        given, earlier = spread_tuple(path, part("args")), captured_keywords(path, part("keywords"))
        if given is None or earlier is None:
            raise UnsupportedError("calls a partial with too many arguments")
        part("func").call(path, [*given, *args], earlier | keywords)
    elif kind.__name__ == "_lru_cache_wrapper":
        wrapped = callee.target.__wrapped__
        if type(wrapped) is not FunctionType or rules.key_of(wrapped) not in rules.NEEDLESS_CACHES:
            raise UnsupportedError(
                f"calls `{callee.target.__name__}`, whose cache outlives the item"
            )
        part("__wrapped__").call(path, args, keywords)
    elif isinstance(call := path.method(kind, "__call__"), Known) and _compiles(call):
        call.call(path, [callee, *args], keywords)
    else:
        name = f" `{callee.target.__name__}`," if inspect.isroutine(callee.target) else ""
        raise UnsupportedError(f"calls{name} a {callee.describe()} object")


def _compiles(method: Known) -> bool:
    return type(method.target) is FunctionType or (
        is_singular(method.target) and rules.has_rule(method.target)
    )


def captured_keywords(path: Path, given: Known) -> Keywords | None:
    recorder = path.translation.recorder
    names = recorder.fact(given, fetching.fetch_keys) if given.python_type is dict else None
    if names is None or not all(type(name) is str for name in names):
        return None
    return {name: recorder.read(given, fetching.fetch_item, name, name) for name in names}


def _call_function(path: Path, function: Known, args: list[Value], keywords: Keywords) -> None:
    def default(key: int | str) -> Value | None:
        return path.translation.recorder.find(function, fetching.fetch_default, key)

    listing = listings.read(function.target.__code__)
    path.translation.enter(
        path, Frame(function, listing, bind(path, listing, args, keywords, default))
    )


def enter(path: Path, frame: Frame, routines: Routines) -> None:
    path.settle_the_stack()
    listing = frame.listing
    if listing.code.co_flags & _NEVER_FOLLOWED or len(path.frames) > _DEEPEST_INLINING:
        raise UnsupportedError(f"calls `{listing.code.co_name}`, which cannot be followed")
    active = calls_in_progress(path, listing)
    is_recursive = (active or listing.names_itself) if frame.is_users else active > _DEEPEST_NESTING
    if listing.is_generator:
        if exceptions.may_catch_its_exit(path, frame):
            raise UnsupportedError(
                "yields inside a `try`, which may run when the generator is dropped"
            )
        path.give(Generator(frame).shared(path) if is_recursive else Generator(frame))
    elif is_recursive or listing.code in rules.OUT_OF_LINE or _is_copied_too_often(path, frame):
        routines.call(path, frame)
    else:
        path.start(frame)


def _is_copied_too_often(path: Path, frame: Frame) -> bool:
    if not frame.is_users:
        return False
    copies = path.translation.has_met(frame.listing, object())
    most = _MOST_INLINED if path.translation.heap.slots else _MOST_INLINED_FOR_NUMBERS
    return copies > 1 and copies * len(frame.listing.instructions) > most
