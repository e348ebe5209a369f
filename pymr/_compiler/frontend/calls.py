"""Calls from compiled code: a built-in becomes its rule, and a Python function is inlined."""

import functools
import inspect
from collections.abc import Callable
from types import CodeType, FunctionType, MethodType

from pymr._compiler.frontend.intrinsics import RULES, WRITTEN_IN_PYTHON
from pymr._compiler.symbolic import bytecode, fetching
from pymr._compiler.symbolic.captures import is_singular
from pymr._compiler.symbolic.paths import Frame, Generator, Path
from pymr._compiler.symbolic.values import (
    Closure,
    Known,
    Method,
    Tuple,
    UnsupportedError,
    Value,
    make_tuple,
)
from pymr._compiler.types import sequences

Keywords = dict[str, Value]

_NEVER_INLINED = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR | inspect.CO_VARKEYWORDS
_DEEPEST_INLINING = 50
# Of one built-in inside itself, as when comparing lists of lists.
_DEEPEST_NESTING = 3

_signature = functools.cache(inspect.signature)


def call(path: Path, callee: Value, args: list[Value], keywords: Keywords) -> None:
    if isinstance(callee, Method):
        call(path, callee.function, [callee.receiver, *args], keywords)
    elif isinstance(callee, Closure):
        _call_closure(path, callee, args, keywords)
    elif not isinstance(callee, Known):
        raise UnsupportedError(f"calls a {callee.describe()}")
    elif type(callee.target) is FunctionType and callee.target not in RULES:
        _call_function(path, callee, args, keywords)
    elif type(callee.target) is FunctionType or is_singular(callee.target):
        _call_built_in(path, callee.target, args, keywords)
    else:
        _call_object(path, callee, args, keywords)


def _call_built_in(
    path: Path, target: Callable[..., object], args: list[Value], keywords: Keywords
) -> None:
    name = getattr(target, "__name__", target)
    is_hashable = type(target).__hash__ is not None
    if is_hashable and target in WRITTEN_IN_PYTHON:
        _call_function(path, Known(WRITTEN_IN_PYTHON[target]), args, keywords)
        return
    if isinstance(target, type) and issubclass(target, BaseException):
        raise UnsupportedError(f"raises {name}")
    if not is_hashable or target not in RULES:
        raise UnsupportedError(f"calls `{name}`")
    try:
        _signature(RULES[target]).bind(path, *args, **keywords)
    except TypeError:
        raise UnsupportedError(f"calls `{name}` with these arguments") from None
    result = RULES[target](path, *args, **keywords)
    if result is not None:
        path.give(result)


def _call_object(path: Path, callee: Known, args: list[Value], keywords: Keywords) -> None:
    recorder = path.translation.recorder

    def part(name: str) -> Value:
        return recorder.read(callee, getattr, name, name)

    if type(callee.target) is MethodType:
        call(path, part("__func__"), [part("__self__"), *args], keywords)
    elif type(callee.target) is functools.partial:
        given = part("keywords")
        assert isinstance(given, Known)
        sequences.keys_of(path, given)
        earlier = {key: recorder.read(given, fetching.fetch_item, key, key) for key in given.target}
        call(path, part("func"), [*spread(path, part("args")), *args], earlier | keywords)
    elif method := recorder.find(callee, fetching.fetch_call_method, None):
        call(path, method, args, keywords)
    else:
        name = f" `{callee.target.__name__}`," if inspect.isroutine(callee.target) else ""
        raise UnsupportedError(f"calls{name} a {callee.describe()} object")


def spread(path: Path, arguments: Value) -> list[Value]:
    """The values of `*arguments`."""
    if isinstance(arguments, Known) and type(arguments.target) in (tuple, list):
        arguments = sequences.itemwise(path, arguments)
    if not isinstance(arguments, Tuple):
        raise UnsupportedError(f"spreads a {arguments.describe()} with `*`")
    return list(arguments.items)


def _call_function(path: Path, function: Known, args: list[Value], keywords: Keywords) -> None:
    def default(key: int | str) -> Value | None:
        return path.translation.recorder.find(function, fetching.fetch_default, key)

    code = function.target.__code__
    _enter(path, Frame(function, bytecode.read(code), _bind(code, args, keywords, default)))


def _call_closure(path: Path, closure: Closure, args: list[Value], keywords: Keywords) -> None:
    def default(key: int | str) -> Value | None:
        is_given = isinstance(key, int) and -key <= len(closure.defaults)
        return closure.defaults[int(key)] if is_given else None

    variables = _bind(closure.code, args, keywords, default)
    _enter(path, Frame(closure.outer, bytecode.read(closure.code), variables, closure.cells))


def _enter(path: Path, frame: Frame) -> None:
    listing = frame.listing
    if listing.code.co_flags & _NEVER_INLINED or len(path.frames) > _DEEPEST_INLINING:
        raise UnsupportedError(f"calls `{listing.code.co_name}`, which cannot be inlined")
    active = [index for index, each in enumerate(path.frames) if each.listing is listing]
    is_endless = (
        bool(active) and listing.is_generator if frame.is_users else len(active) > _DEEPEST_NESTING
    )
    if is_endless:
        raise UnsupportedError(f"nests `{listing.code.co_name}` inside itself")
    if listing.is_generator:
        if listing.has_handlers:
            raise UnsupportedError(
                "makes a generator with a `try`, which may run when it is dropped"
            )
        path.give(Generator(frame))
        return
    if active and frame.is_users:
        frame.function = path.translation.recorder.unified(
            frame.function, path.frames[active[0]].function
        )
        path.translation.call_stack.call(path, active[0], frame)
    else:
        path.frames.append(frame)


def _bind(
    code: CodeType,
    args: list[Value],
    keywords: Keywords,
    default: Callable[[int | str], Value | None],
) -> dict[str, Value]:
    positional_count = code.co_argcount
    names = code.co_varnames[: positional_count + code.co_kwonlyargcount]
    variables = dict(zip(names[:positional_count], args, strict=False))
    if code.co_flags & inspect.CO_VARARGS:
        variables[code.co_varnames[len(names)]] = make_tuple(args[positional_count:])
    elif len(args) > positional_count:
        raise UnsupportedError(f"calls `{code.co_name}` with too many arguments")
    for name, value in keywords.items():
        if name in variables or name not in names[code.co_posonlyargcount :]:
            raise UnsupportedError(f"calls `{code.co_name}` with the keyword `{name}`")
        variables[name] = value
    for index, name in enumerate(names):
        if name not in variables:
            found = default(index - positional_count if index < positional_count else name)
            if found is None:
                raise UnsupportedError(f"calls `{code.co_name}` without the argument `{name}`")
            variables[name] = found
    return variables
