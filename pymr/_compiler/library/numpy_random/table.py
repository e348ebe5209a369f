"""NumPy's distributions: their parameters, the values that these may take, and how to draw."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pymr._base.limits import EXACT_IN_FLOAT
from pymr._compiler.ir.nodes import Builder, Kind, Node
from pymr._compiler.types.operators import is_finite

# Whether a value is valid. The interpreter is left some that NumPy allows, such as NaN.
Test = Callable[..., Node]

_BITS_OF_INFINITY = 0x7FF << 52
# With these, every draw is a whole number that a double holds.
_GREATEST_MEAN, _LEAST_CHANCE = 1e15, 1e-12
_HYPERGEOMETRIC_LIMIT = 10**9


def _is_not_negative(b: Builder, x: Node) -> Node:
    """NumPy refuses -0.0."""
    bits = b.emit("bitcast", x, kind=Kind.INT)
    return b.emit("is_below", bits, _BITS_OF_INFINITY, kind=Kind.BOOL)


def _over(least: float) -> Test:
    return lambda b, x: b.emit("and", b.emit(">", x, least), is_finite(b, x))


def _within(least: float, most: float) -> Test:
    return lambda b, x: b.within(x, least, most)


class Parameter(NamedTuple):
    name: str
    is_valid: Test
    default: float | None = None
    kind: Kind = Kind.FLOAT


def _real(name: str, default: float | None = None) -> Parameter:
    return Parameter(name, is_finite, default)


def _scale(name: str, default: float | None = None) -> Parameter:
    return Parameter(name, _is_not_negative, default)


def _positive(name: str) -> Parameter:
    return Parameter(name, _over(0.0))


def _count(name: str, limit: int) -> Parameter:
    return Parameter(name, _within(0, limit - 1), kind=Kind.INT)


class Distribution(NamedTuple):
    """Without a `base`, a C function of this name draws it."""

    name: str
    parameters: tuple[Parameter, ...] = ()
    # The parameters to try it with.
    example: tuple[float, ...] = ()
    # The `pymr_signature` of a distribution of integers.
    signature: str = ""
    # A test of all the parameters together.
    are_valid: Test | None = None
    # Another distribution, which takes as many of the first parameters as it needs, and
    # `formula(compute, draw, *parameters)`, in which `compute(operation, *operands)` is one step.
    base: "Distribution | None" = None
    formula: Callable[..., Any] | None = None
    # Whether RandomState calls the function that is exported for Generator.
    is_shared: bool = False


def _shifted(compute: Any, draw: Any, location: Any, scale: Any) -> Any:
    return compute("fma", scale, draw, location)


def _scaled(compute: Any, draw: Any, *parameters: Any) -> Any:
    return compute("mul", parameters[-1], draw)


def _between(compute: Any, draw: Any, low: Any, high: Any) -> Any:
    return _shifted(compute, draw, low, compute("sub", high, low))


def _exponentiated(compute: Any, *operands: Any) -> Any:
    return compute("exp", _shifted(compute, *operands))


def _is_a_span(b: Builder, low: Node, high: Node) -> Node:
    return _is_not_negative(b, b.emit("sub", high, low))


def _is_a_triangle(b: Builder, left: Node, mode: Node, right: Node) -> Node:
    is_ordered = b.emit("and", b.emit("<=", left, mode), b.emit("<=", mode, right))
    return b.emit("and", is_ordered, b.emit("<", left, right))


def _has_enough(b: Builder, good: Node, bad: Node, sample: Node) -> Node:
    return b.emit("<=", sample, b.emit("add", good, bad))


_PLACE = _real("loc", 0.0), _scale("scale", 1.0)
_CHANCE = Parameter("p", _within(0.0, 1.0))

FRACTION = Distribution("random")
NORMAL = Distribution("standard_normal")
EXPONENTIAL = Distribution("standard_exponential")
GAMMA = Distribution("standard_gamma", (_scale("shape"),), (0.7,))
BINOMIAL = Distribution("binomial", (_count("n", EXACT_IN_FLOAT), _CHANCE), (200, 0.3), "BINOMIAL")

DISTRIBUTIONS = (
    *(FRACTION, NORMAL, EXPONENTIAL, GAMMA, BINOMIAL),
    Distribution(
        "uniform",
        (_real("low", 0.0), _real("high", 1.0)),
        (-1.5, 1.8),
        are_valid=_is_a_span,
        base=FRACTION,
        formula=_between,
    ),
    Distribution("normal", _PLACE, (0.3, 1.7), base=NORMAL, formula=_shifted),
    Distribution(
        "lognormal",
        (_real("mean", 0.0), _scale("sigma", 1.0)),
        (0.3, 1.7),
        base=NORMAL,
        formula=_exponentiated,
    ),
    Distribution("exponential", _PLACE[1:], (1.7,), base=EXPONENTIAL, formula=_scaled),
    Distribution("gamma", (_scale("shape"), _PLACE[1]), (2.5, 1.7), base=GAMMA, formula=_scaled),
    Distribution("beta", (_positive("a"), _positive("b")), (0.6, 2.5)),
    Distribution("chisquare", (_positive("df"),), (3.0,)),
    Distribution("f", (_positive("dfnum"), _positive("dfden")), (3.0, 5.0)),
    Distribution("standard_t", (_positive("df"),), (3.0,)),
    Distribution("standard_cauchy"),
    Distribution("noncentral_chisquare", (_positive("df"), _scale("nonc")), (3.0, 2.0)),
    Distribution(
        "noncentral_f", (_positive("dfnum"), _positive("dfden"), _scale("nonc")), (3.0, 5.0, 2.0)
    ),
    Distribution("pareto", (_positive("a"),), (2.5,)),
    Distribution("weibull", (_scale("a"),), (2.5,)),
    Distribution("power", (_positive("a"),), (2.5,)),
    Distribution("rayleigh", _PLACE[1:], (1.7,)),
    Distribution("wald", (_positive("mean"), _positive("scale")), (0.3, 1.7)),
    Distribution("vonmises", (_real("mu"), _scale("kappa")), (0.3, 1.7)),
    Distribution("laplace", _PLACE, (0.3, 1.7), is_shared=True),
    Distribution("gumbel", _PLACE, (0.3, 1.7), is_shared=True),
    Distribution("logistic", _PLACE, (0.3, 1.7), is_shared=True),
    Distribution(
        "triangular",
        (_real("left"), _real("mode"), _real("right")),
        (0.3, 0.7, 1.7),
        are_valid=_is_a_triangle,
        is_shared=True,
    ),
    Distribution(
        "poisson", (Parameter("lam", _within(0.0, _GREATEST_MEAN), 1.0),), (12.5,), "COUNT_OF_1"
    ),
    Distribution("geometric", (Parameter("p", _within(_LEAST_CHANCE, 1.0)),), (0.2,), "COUNT_OF_1"),
    Distribution("zipf", (Parameter("a", _over(1.0)),), (2.5,), "COUNT_OF_1"),
    Distribution("logseries", (Parameter("p", _within(0.0, 1 - 2**-53)),), (0.7,), "COUNT_OF_1"),
    # These limits keep the mean of its Poisson draw far within NumPy's.
    Distribution(
        "negative_binomial",
        (Parameter("n", _within(1e-9, 1e9)), Parameter("p", _within(1e-6, 1.0))),
        (2.5, 0.3),
        "COUNT_OF_2",
    ),
    Distribution(
        "hypergeometric",
        tuple(_count(name, _HYPERGEOMETRIC_LIMIT) for name in ("ngood", "nbad", "nsample")),
        (40, 60, 30),
        "HYPERGEOMETRIC",
        _has_enough,
    ),
)

# What Generator's methods draw when given `dtype=np.float32`.
SINGLES = {
    FRACTION: "random_standard_uniform_f",
    NORMAL: "random_standard_normal_f",
    EXPONENTIAL: "random_standard_exponential_f",
}
