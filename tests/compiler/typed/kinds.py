"""The types of generated values, and literals of each.

A kind is a tuple: `dict[int,list[T]]` is `("dict", ("int",), ("list", ("T",)))`. `num` is any of
int, float and bool; `pair` a tuple of two; `seq` a tuple of any length; `ddict` a defaultdict;
`opt` a value or None; `iter` any iterable; `it` an iterator; `fn` a function from int to int.
`str` is a short label, and `text_values.py` has the kinds of other text.
"""

import ast
import functools

from tests.compiler.typed.text_values import TEXT_LITERALS


@functools.cache
def kind(text):
    def convert(node):
        if isinstance(node, ast.Name):
            return (node.id,)
        inner = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        return (node.value.id, *map(convert, inner))

    return convert(ast.parse(text, mode="eval").body)


def kinds(text):
    """A kind that is named twice is twice as likely."""
    return [kind(word) for word in text.split()]


NUMBERS = kinds("int int int float num")
ORDERED = NUMBERS + kinds("int int num str pair[int,int] pair[int,int] pair[num,str] seq[int]")
ORDERED += kinds("Point Vec")
KEYS = ORDERED + kinds("int frozenset[int] opt[int]")
OBJECTS = kinds("Box Agent Agent Node Edge")
CONTAINERS = kinds(
    "list[T] list[T] list[int] dict[K,T] dict[K,T] dict[K,int] set[K] set[K] set[int] deque[T] "
    "Counter[K] ddict[K,int] ddict[K,list[T]] ddict[K,set[int]] seq[T] pair[T,U] frozenset[K]"
)
# These may be keys too, but only in a program about text, which has some at hand.
TEXTS = kinds("text bytes")
# What each type variable may stand for. None is any kind of value.
VARIABLES = {"T": None, "U": None, "K": KEYS, "L": KEYS, "O": ORDERED, "N": NUMBERS}
# What cannot be stored in a container, or returned.
NOT_VALUES = {"iter", "it", "fn", "_", "risk"}


def unify(pattern, actual, bound):
    """`bound` with what makes the pattern that kind, or None if nothing does."""
    name = pattern[0]
    if name in bound:
        return bound if bound[name] == actual else None
    if name in VARIABLES:
        allowed = VARIABLES[name]
        suits = actual[0] not in NOT_VALUES if allowed is None else actual in allowed
        suits |= actual in TEXTS and allowed is not NUMBERS
        return bound | {name: actual} if suits else None
    if name != actual[0]:
        return None
    for inner, other in zip(pattern[1:], actual[1:], strict=True):
        if (bound := unify(inner, other, bound)) is None:
            return None
    return bound


def views(actual):
    """The kinds that a value of this kind can serve as."""
    match actual:
        case ("Counter", key):
            return [actual, ("dict", key, ("int",)), ("iter", key)]
        case ("ddict" | "dict", key, value):
            return [actual, ("dict", key, value), ("iter", key)]
        case ("list" | "set" | "frozenset" | "deque" | "seq" | "it", element):
            return [actual, ("iter", element)]
        case ("Box",):
            return [actual, kind("iter[int]")]
    return [actual]


def concrete(pattern, bound, rng, depth=1):
    """The pattern with its variables filled. Those not in `bound` are drawn, and added to it."""
    name = pattern[0]
    if name not in VARIABLES:
        return (name, *(concrete(inner, bound, rng, depth) for inner in pattern[1:]))
    if name not in bound:
        if VARIABLES[name] is None and depth and rng.random() < 0.25:
            bound[name] = concrete(rng.choice(CONTAINERS), {}, rng, depth - 1)
        else:
            bound[name] = rng.choice(VARIABLES[name] or KEYS + OBJECTS)
    return bound[name]


def any_kind(rng):
    return concrete(rng.choice(CONTAINERS * 2 + OBJECTS + kinds("int int Point Vec")), {}, rng)


# Multiples of 8 collide in a small set, and -1 and -2 have one hash.
INTS = [*range(-2, 10), *range(6), 8, 16, 24, 32, 33, 64, 100, 1000]
EDGES = [2**31, 2**53 + 1, 2**61 - 1, 2**61, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 0.5, 1.0, 2.0, -1.0, -1.5, 3.0, 0.1, 8.0, 2.75, 1e-3]
FACTORIES = {"int": "int", "float": "float", "list": "list", "set": "set", "deque": "deque"}


def factory(value, rng):
    return FACTORIES.get(value[0]) or f"lambda: {literal(value, rng, 1)}"


def literal(wanted, rng, most=4, numpy=False):
    """Source for a new value, whose outermost container has up to `most` elements."""

    def one(inner):
        inner = kind(inner) if isinstance(inner, str) else inner
        if len(inner) == 1 and most > 10 and rng.random() < 0.7:
            return literal(inner, rng, most, numpy)
        return literal(inner, rng, 3 if most > 4 else 2, numpy)

    def several(*parts):
        size = 0 if rng.random() < 0.06 else rng.randint(1, most)
        return "".join(": ".join(map(one, parts)) + ", " for _ in range(size))

    match wanted:
        case (name,) if name in TEXT_LITERALS:
            return TEXT_LITERALS[name](rng, most)
        case ("int",):
            value = rng.choice(INTS) if most < 10 else rng.randint(-50, 200)
            value = rng.choice(EDGES) if rng.random() < 0.004 else value
            return f"np.int64({value})" if numpy else f"({value})"
        case ("float",):
            value = rng.choice([*FLOATS, round(rng.uniform(-9, 9), 3)])
            return f"np.float64({value})" if numpy else f"({value})"
        case ("bool",):
            return rng.choice(["True", "False"])
        case ("num",):
            return one(rng.choice(["int", "int", "float", "float", "bool"]))
        case ("str",):
            return repr(rng.choice(["a", "b", "c", "up", "down", ""]))
        case ("opt", inner):
            return "None" if rng.random() < 0.3 else one(inner)
        case ("pair", first, second):
            return f"({one(first)}, {one(second)})"
        case ("list" | "iter", element):
            return f"[{several(element)}]"
        case ("it", element):
            return f"iter([{several(element)}])"
        case ("seq", element):
            return f"({several(element)})"
        case ("set", element):
            return f"{{{text}}}" if (text := several(element)) else "set()"
        case ("frozenset" | "Counter" as name, element):
            return f"{name}([{several(element)}])"
        case ("deque", element):
            return f"deque([{several(element)}]{rng.choice(['', '', ', 3', ', maxlen=5'])})"
        case ("dict", key, value):
            return f"{{{several(key, value)}}}"
        case ("ddict", key, value):
            return f"defaultdict({factory(value, rng)}, {{{several(key, value)}}})"
        case ("Point",):
            return f"Point({one('int')}, {one('int')})"
        case ("Edge",):
            return f"Edge({one('int')}, {one('int')}, {one('float')})"
        case ("Vec",):
            return f"Vec({one('float')}, {one('float')})"
        case ("Box",):
            return f"Box({one('int')}, {literal(kind('list[int]'), rng, 4, numpy)})"
        case ("Agent",):
            return f"{rng.choice(['Agent', 'Hunter'])}({one('int')}, state={one('str')})"
        case ("Node",):
            return f"Node({one('int')}, {one('Node') if rng.random() < 0.5 else None})"
        case ("fn",):
            return rng.choice(["mix", "abs", "Agent.clamp"])
    raise ValueError(f"no literal of {wanted}")
