"""The code that draws from each distribution: inline, or by a call of NumPy's C or of ours."""

import functools
import math
import operator
from typing import Any

import numpy as np

from pymr._compiler.arrays.looping import branch
from pymr._compiler.ir.nodes import Builder, Kind, Node, RuntimeFunction
from pymr._compiler.library.numpy_random import table, trials
from pymr._compiler.library.numpy_random.sources import Source
from pymr._compiler.library.numpy_random.table import Distribution
from pymr._compiler.symbolic.slots import WORD
from pymr._compiler.symbolic.values import UnsupportedError
from pymr._native import distributions, objects, pool

_DRAW = RuntimeFunction("pymr_numpy_draw", gives_a_pair=True)
_FINISH = RuntimeFunction("pymr_ziggurat_finish", gives_a_pair=True, is_rare=True)
_MOST_PARAMETERS = 3
_LIMITS, _WIDTHS = (objects.offset("pymr_ziggurat", field) for field in ("limits", "widths"))
# Where a word has its layer and its magnitude. A normal's sign is taken as part of the layer.
_ZIGGURATS = {
    table.NORMAL: {"layer_shift": 0, "layer_mask": 511, "magnitude_shift": 9, "magnitude_bits": 52},
    table.EXPONENTIAL: {
        "layer_shift": 3,
        "layer_mask": 255,
        "magnitude_shift": 11,
        "magnitude_bits": 53,
    },
}


class Sampler:
    # A function that fills an array of doubles, and its argument before the array.
    bulk: tuple[str, int] | None = None

    def draw(self, b: Builder, source: Source, *parameters: Node) -> Node:
        raise NotImplementedError

    def tried(self, state: Any, *parameters: float) -> Any:
        """Some draws, made now."""
        assert self.bulk
        return trials.output(state, self.bulk[0], float, trials.DRAWS, self.bulk[1])


class Fractions(Sampler):
    def __init__(self, is_legacy: bool) -> None:
        self.bulk = "pymr_numpy_fill_fractions", int(is_legacy)

    def draw(self, b: Builder, source: Source, *parameters: Node) -> Node:
        return source.fraction(b)


class Function(Sampler):
    def __init__(self, address: int, signature: str, is_legacy: bool, kind: Kind) -> None:
        self.described = distributions.distribution(address, signature, is_legacy)
        self.address = objects.address(self.described)
        self._kind = kind

    def draw(self, b: Builder, source: Source, *parameters: Node) -> Node:
        words = [
            b.emit("bitcast", x, kind=Kind.INT) if x.kind is Kind.FLOAT else x for x in parameters
        ]
        unused = [0] * (_MOST_PARAMETERS - len(words))
        return source.draw(b, _DRAW, self.address, *words, *unused, kind=self._kind)

    def tried(self, state: Any, *parameters: float) -> Any:
        words = [np.array(x).view(np.uint64).item() for x in parameters]
        words += [0] * (_MOST_PARAMETERS - len(words))
        draw = functools.partial(distributions.run, _DRAW.name, state, self.address, *words)
        drawn = np.array([draw().word for _ in range(trials.DRAWS)], np.uint64)
        return drawn.view(self._kind.python_type)


class Ziggurat(Sampler):
    """Its common case is inline. `csrc/random/distributions.h` describes it."""

    def __init__(self, slow: Function, layout: dict[str, int]) -> None:
        self._tables = distributions.ziggurat(slow.described, layout)
        self._address = objects.address(self._tables)
        self.bulk = "pymr_ziggurat_fill", self._address

    def draw(self, b: Builder, source: Source, *parameters: Node) -> Node:
        word, tables = source.pcg_word(b), self._tables

        def bits(shift: int, mask: int) -> Node:
            return b.emit("and", b.emit("unsigned_shr", word, shift), mask)

        def quickly() -> list[Node]:
            width = b.load(layer, _WIDTHS, "tables", Kind.FLOAT)
            return [b.emit("mul", b.emit("to_float", magnitude), width)]

        def slowly() -> list[Node]:
            return [source.draw(b, _FINISH, self._address, word, kind=Kind.FLOAT)]

        offset = b.emit("mul", bits(tables.layer_shift, tables.layer_mask), WORD)
        layer = b.emit("add", offset, self._address)
        magnitude = bits(tables.magnitude_shift, 2**tables.magnitude_bits - 1)
        is_quick = b.emit("<", magnitude, b.load(layer, _LIMITS, "tables"))
        return branch(b, is_quick, quickly, slowly)[0]


class Derived(Sampler):
    """A formula of another distribution's draw."""

    def __init__(self, distribution: Distribution, base: Sampler) -> None:
        assert distribution.base
        assert distribution.formula
        self.base, self._formula = base, distribution.formula
        self._count = len(distribution.base.parameters)

    def draw(self, b: Builder, source: Source, *parameters: Node) -> Node:
        return self.derive(b, self.base.draw(b, source, *parameters[: self._count]), *parameters)

    def derive(self, b: Builder, draw: Node, *parameters: Node) -> Node:
        node: Node = self._formula(functools.partial(_emit, b), draw, *parameters)
        return node

    def tried(self, state: Any, *parameters: float) -> Any:
        draws = self.base.tried(state, *parameters[: self._count]).tolist()
        return [self._formula(_compute, draw, *parameters) for draw in draws]


def _emit(b: Builder, operation: str, *operands: Node) -> Node:
    if operation == "fma" and not trials.numpy_fuses():
        return b.emit("add", b.emit("mul", *operands[:2]), operands[2])
    if operation == "exp":
        return b.emit("libm", *operands, detail=operation)
    return b.emit(operation, *operands)


def _compute(operation: str, *operands: float) -> Any:
    if operation == "fma":
        x, y, z = operands
        return trials.fused(x, y, z) if trials.numpy_fuses() else x * y + z
    return getattr(math if operation == "exp" else operator, operation)(*operands)


def _address_of(distribution: Distribution, is_legacy: bool) -> int:
    if not is_legacy or distribution.is_shared:
        return trials.exported(f"random_{distribution.name}")
    name = f"pymr_legacy_{distribution.name}"
    if not distributions.has_function(name):
        raise UnsupportedError(f"calls `RandomState.{distribution.name}`")
    # Which operations a compiler has fused cannot be told, and a trial would miss the rare draw.
    trials.insist(not trials.numpy_fuses(), distribution.name)
    distributions.set_log_gamma(trials.exported("random_loggam"))
    return pool.function_address(name)


def _untried(distribution: Distribution, is_legacy: bool, is_single: bool) -> Sampler:
    if is_single:
        address = trials.exported(table.SINGLES[distribution])
        return Function(address, "SINGLE_OF_0", is_legacy, Kind.FLOAT)
    if distribution is table.FRACTION:
        return Fractions(is_legacy)
    if distribution.base:
        return Derived(distribution, sampler(distribution.base, is_legacy))
    signature = distribution.signature or f"REAL_OF_{len(distribution.parameters)}"
    kind = Kind.INT if distribution.signature else Kind.FLOAT
    function = Function(_address_of(distribution, is_legacy), signature, is_legacy, kind)
    layout = None if is_legacy else _ZIGGURATS.get(distribution)
    return Ziggurat(function, layout) if layout else function


# Kernels hold the addresses of their samplers' tables, so none is ever replaced.
_SAMPLERS: dict[tuple[str, bool, bool], Sampler] = {}


def sampler(distribution: Distribution, is_legacy: bool, is_single: bool = False) -> Sampler:
    name, example = distribution.name, distribution.example
    if (key := (name, is_legacy, is_single)) not in _SAMPLERS:
        found = _untried(distribution, is_legacy, is_single)
        options = {"size": trials.DRAWS} | ({"dtype": np.float32} if is_single else {})
        theirs = operator.methodcaller(name, *example, **options)
        is_right = trials.agree(is_legacy, lambda state: found.tried(state, *example), theirs)
        trials.insist(is_right, name)
        _SAMPLERS.setdefault(key, found)
    return _SAMPLERS[key]
