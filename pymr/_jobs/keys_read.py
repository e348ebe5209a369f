"""Which keys a function reads from its item, where its code shows that it does nothing else."""

import dis
from collections.abc import Iterator
from types import CodeType, FunctionType

# These reach a variable without naming it.
_INTROSPECTION = frozenset(
    {"locals", "vars", "eval", "exec", "breakpoint", "query"}
    | {"f_locals", "currentframe", "_getframe", "stack"}
)
_ONLY_PREPARE = frozenset({"EXTENDED_ARG", "PRECALL", "MAKE_CELL", "LOAD_CLOSURE"})
_PLAIN_LOADS = frozenset(
    f"LOAD_{what}"
    for what in ("CONST", "SMALL_INT", "COMMON_CONSTANT", "FAST", "FAST_BORROW", "DEREF")
)
_ON_VARIABLES = frozenset(dis.haslocal + dis.hasfree)


def keys_read(f: object) -> set[str] | None:
    """None unless each use of its first argument is `item["key"]` or `item.get("key", ...)`."""
    if type(f) is not FunctionType or not f.__code__.co_argcount:
        return None
    keys = set(_uses(f.__code__, f.__code__.co_varnames[0]))
    return None if None in keys else {key for key in keys if key is not None}


def _uses(code: CodeType, name: str) -> Iterator[str | None]:
    # A formula may name it, for a library to look up in the caller's frame.
    formulas = (each for each in code.co_consts if isinstance(each, str))
    if not _INTROSPECTION.isdisjoint(code.co_names) or any(
        f"{name}[" in each or f"{name}.get" in each for each in formulas
    ):
        yield None
    steps = [step for step in dis.get_instructions(code) if step.opname not in _ONLY_PREPARE]
    for at, step in enumerate(steps):
        if step.opcode in _ON_VARIABLES:
            # One instruction may do the work of two.
            *earlier, last = step.argval if isinstance(step.argval, tuple) else (step.argval,)
            if name in earlier:
                yield None
            if last == name:
                is_a_load = step.opname.startswith("LOAD") or step.opname.endswith("LOAD_FAST")
                yield _key(steps[at + 1 : at + 5]) if is_a_load else None
    for inner in code.co_consts:
        if isinstance(inner, CodeType) and name in inner.co_freevars:
            yield from _uses(inner, name)


def _key(following: list[dis.Instruction]) -> str | None:
    match [(step.opname, step.argval) for step in following]:
        case [("LOAD_CONST", str(key)), (op, _), *_]:
            return key if op == "BINARY_SUBSCR" or following[1].argrepr == "[]" else None
        case [("LOAD_METHOD" | "LOAD_ATTR", "get"), ("LOAD_CONST", str(key)), ("CALL", 1), *_]:
            return key
        case [("LOAD_METHOD" | "LOAD_ATTR", "get"), ("LOAD_CONST", str(key)), (op, _), ("CALL", 2)]:
            return key if op in _PLAIN_LOADS else None
    return None
