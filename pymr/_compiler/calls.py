"""Calls from compiled code: a built-in becomes its rule, and a Python function is inlined."""

import inspect
from types import BuiltinFunctionType, FunctionType

from pymr._compiler import bytecode
from pymr._compiler.captures import MISSING, fetch_default
from pymr._compiler.intrinsics import RULES, WRITTEN_IN_PYTHON
from pymr._compiler.paths import Frame, Path
from pymr._compiler.values import Known, Tuple, UnsupportedError, Value

_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def call(path: Path, callee: Value, args: list[Value], keywords: dict[str, Value]) -> None:
    if not isinstance(callee, Known):
        raise UnsupportedError(f"calls a {callee.describe()}")
    target = callee.target
    if type(target) is FunctionType:
        _inline(path, callee, args, keywords)
    elif type(target) not in (type, BuiltinFunctionType):
        raise UnsupportedError(f"calls a {callee.describe()} object")
    elif target in WRITTEN_IN_PYTHON and not keywords:
        _inline(path, Known(WRITTEN_IN_PYTHON[target]), args, {})
    elif target in RULES and not keywords:
        try:
            inspect.signature(RULES[target]).bind(path, *args)
        except TypeError:
            raise UnsupportedError(f"calls `{target.__name__}` with these arguments") from None
        path.give(RULES[target](path, *args))
    else:
        raise UnsupportedError(f"calls `{target.__name__}`")


def _inline(path: Path, function: Known, args: list[Value], keywords: dict[str, Value]) -> None:
    code = function.target.__code__
    if code.co_flags & (_SUSPENDS | inspect.CO_VARKEYWORDS):
        raise UnsupportedError(f"calls `{code.co_name}`, which yields, awaits or takes **keywords")
    if any(frame.listing.code is code for frame in path.frames):
        raise UnsupportedError(f"calls `{code.co_name}` recursively")
    variables = _bind(path, function, args, keywords)
    path.frames.append(Frame(function, bytecode.read(code), variables))


def _bind(
    path: Path, function: Known, args: list[Value], keywords: dict[str, Value]
) -> dict[str, Value]:
    code = function.target.__code__
    positional_count = code.co_argcount
    names = code.co_varnames[: positional_count + code.co_kwonlyargcount]
    variables = dict(zip(names[:positional_count], args, strict=False))
    if code.co_flags & inspect.CO_VARARGS:
        variables[code.co_varnames[len(names)]] = Tuple(tuple(args[positional_count:]))
    elif len(args) > positional_count:
        raise UnsupportedError(f"calls `{code.co_name}` with too many arguments")
    for name, value in keywords.items():
        if name in variables or name not in names[code.co_posonlyargcount :]:
            raise UnsupportedError(f"calls `{code.co_name}` with the unexpected keyword `{name}`")
        variables[name] = value
    for index, name in enumerate(names):
        if name not in variables:
            key = index - positional_count if index < positional_count else name
            if fetch_default(function.target, key) is MISSING:
                raise UnsupportedError(f"calls `{code.co_name}` without the argument `{name}`")
            what = f"the default for `{name}`"
            variables[name] = path.translation.recorder.read(function, fetch_default, key, what)
    return variables
