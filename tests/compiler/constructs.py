"""Families of constructs that programs.py adds to its core of scalar code.

A program draws only a few families, so that each is exercised densely, and one that is left to
the interpreter does not hide the others. The templates are filled as programs.py describes.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Family:
    """Templates for each kind of phrase, and lines for the top of the module and of `f`."""

    int: tuple = ()
    number: tuple = ()
    test: tuple = ()
    statement: tuple = ()
    final: tuple = ()
    module: str = ""
    setup: str = ""
    words: dict = field(default_factory=dict)


def lines(text):
    return tuple(line.strip() for line in text.strip().splitlines())


COMPLEX = Family(
    setup="z = complex(x, n % 7)",
    words={"complex": "z z z 1j (2-0.5j) complex(u,v) complex(i) z.conjugate() (-z)"},
    number=lines("""
        abs({complex} / 4)
        ({complex} * {complex}).real
        ({number} {add} {complex}).imag
        ({number} / ({complex} or 1j)).real
        ({number}).real + ({int}).imag
    """),
    test=lines("""
        {complex} == {number}
        {complex} != {complex}
        {complex}
    """),
    statement=lines("""
        z = {complex} * {complex} {add} {number}
        z = {complex} / ({number} or {complex})
        z = {number} * {complex}
        z = {complex} ** ({int} % 7 - 2)
        z = {complex} ** {float_literal}
        z {add}= {complex}
    """),
    final=("z", "z + u - i", "z, v"),
)

BUILT_INS = Family(
    int=lines("""
        round({number})
        round({int}, {int} % 5 - 3)
        divmod({int}, {int} or 7)[{int} & 1]
        pow({int}, {int} % 70, {int} or 11)
        pow({int} % 9, {small})
        pow({int} % 96 + 1, -1, 97)
        ({int}).bit_length()
        ({int}).bit_count()
        len(range({int} % 50, {int} % 90, {step}))
        sum(range({int} % 9))
    """),
    number=lines("""
        round({number}, {int} % 6 - 1)
        round({number}, 2)
        pow(abs({number}) + 0.5, {float_literal})
        sum(({number}, {number}, {number}))
        {extreme}({number}, {number}, key=abs)
    """),
    test=lines("""
        isinstance({number}, int)
        isinstance({number}, (bool, float))
        float({number}).is_integer()
        {number} in ({int}, {number}, 2)
        {int} not in (1, 2, 3.0, 5, 8)
        {int} in {{0, 1, 7, 100}}
        {int} in range(-5, {int} % 50, {step})
    """),
    statement=("u, v = divmod({stored_number}, {number} or 3)",),
)

MATH = Family(
    words={
        "total": "sin cos tan atan tanh asinh erf erfc cbrt fabs degrees radians ulp",
        "growing": "exp exp2 expm1 sinh cosh gamma",
        "positive": "sqrt log log2 log10 log1p acosh lgamma",
        "unit": "asin acos atanh",
        "binary": "atan2 hypot copysign nextafter",
        "remainder": "fmod remainder",
        "rounding": "floor ceil trunc",
        "class": "isnan isinf isfinite",
    },
    int=lines("""
        math.{rounding}({number})
        math.gcd({int}, {int})
        math.lcm({int} % 99, {int})
        math.isqrt(abs({int}))
        math.factorial({int} % 22)
        math.comb({int} % 70, {int} % 40)
        math.perm({int} % 25, {int} % 9)
        math.frexp({number})[1]
    """),
    number=lines("""
        math.{total}({number})
        math.{growing}({number} % 30 + 0.1)
        math.{positive}(abs({number}) + 1)
        math.{positive}({number})
        math.{unit}({number} % 1)
        math.{binary}({number}, {number})
        math.{remainder}({number}, {number} or math.pi)
        math.pow(abs({number}), {float_literal})
        math.log(abs({number}) + 1, {small} + 1)
        math.ldexp({number}, {int} % 99 - 50)
        math.modf({number})[{int} & 1]
        math.dist(({number}, u), (1, {number}))
        math.fsum(({number}, 0.1, {number}))
        math.prod(({number}, {number}))
    """),
    test=("math.{class}({number})", "math.isclose({number}, {number}, rel_tol=0.1)"),
)

FUNCTIONS = Family(
    module="""
def affine(a, b=2, *, shift=0.5):
    return a * b + shift

def descend(depth, a):
    return a if depth <= 0 else descend(depth - 1, a + depth) - 1

def branching(k):
    return k if k < 2 else branching(k - 1) + branching(k - 2)

def ping(k):
    return 0.5 if k <= 0 else pong(k - 1) + 1

def pong(k):
    return 1 if k <= 0 else ping(k - 1) * 2

def twice(g, a):
    return g(g(a))

tripled = functools.partial(affine, b=3, shift=1)
from_seven = functools.partial(affine, 7)
""",
    setup="""
def nearby(a, by=1):
    return a + u - by
def count(by):
    nonlocal j
    j += by
    return j
halved = lambda a: a / 2 + i
""",
    int=lines("""
        branching({int} % 7)
        descend({int} % 5, {int})
        tripled({int})
        count({small})
    """),
    number=lines("""
        affine(b={number}, a={number})
        affine({number}, shift={number})
        from_seven({number})
        tripled({number}, shift={number})
        descend({int} % 5, a={number})
        ping({int} % 6)
        nearby({number}, by={int})
        halved({number})
        twice(nearby, {number})
        twice(lambda a: a - v, {number})
    """),
)

OBJECTS = Family(
    module="""
class Model:
    floor = -3

    def __init__(self, gain, size):
        self.gain, self.size = gain, size

    def apply(self, a, bias=0):
        return max(self.floor, self.gain * a + bias)

    def __call__(self, a):
        return self.apply(a, bias=self.size)

    @property
    def area(self):
        return self.size * self.size

    @staticmethod
    def flip(a):
        return -a

model = Model(1.25, 6)
apply = Model(2, 3).apply
settings = types.SimpleNamespace(depth=4, model=model)
""",
    int=("model.size", "model.area", "settings.depth", "Model.floor", "model.flip({int})"),
    number=lines("""
        model.apply({number}, bias={number})
        model({number})
        apply({number})
        settings.model.gain
    """),
)

EXCEPTIONS = Family(
    statement=(
        "assert {test} or n % 5, 'unlucky'",
        "try:\n    u = {stored_number} / ({int} % 4)\nexcept ZeroDivisionError:\n    u = {small}",
        "try:\n    i += 1\n    j = int(math.sqrt(x))\nexcept (ValueError, OverflowError):\n"
        "    j = -1\nelse:\n    v = {stored_number}",
        "try:\n    if {test}:\n        raise KeyError(n)\n    i -= 1\n"
        "except LookupError:\n    i += 2",
        "try:\n    if {test}:\n        return {result}\nfinally:\n    j += 1",
        "try:\n    j = (4, 5, 6)[{int} % 5]\nexcept Exception:\n    pass",
    )
)

NUMPY = Family(
    module="HALF, THREE = np.float64(0.5), np.int64(3)",
    words={
        "scalar": "HALF THREE np.float64(x) np.int64(n)",
        "ufunc": "abs floor ceil trunc rint sign square sin exp",
    },
    int=("int({scalar})", "round({scalar})", "int(THREE {bitwise} {int})"),
    number=lines("""
        {scalar} {add} {number}
        {number} * {scalar}
        {number} / {scalar}
        {scalar} {divide} {number}
        {scalar} ** {small}
        np.sqrt(abs({number}) + 0.0)
        np.{ufunc}({scalar})
        np.maximum({scalar}, {number})
    """),
    test=("{scalar} {compare} {number}", "np.isnan({scalar})", "isinstance({scalar}, float)"),
    final=("u", "v", "u, v, x"),
)

WIDE = Family(
    module="MASK64 = 2**64 - 1",
    setup="h = 0xCBF29CE484222325",
    words={
        "large": "n 6364136223846793005 0x9E3779B97F4A7C15 4294967311 h h",
        "modulus": "1000000007 2305843009213693951 9223372036854775783 (-1000003) (n|1)",
    },
    int=lines("""
        ({large} * {large}) % {modulus}
        ({int} * {large} {add} {int}) % {modulus}
        ({large} * {int}) >> 64
        ({large} * {large}) & 0xFFFFFFFF
        h >> ({int} % 63 + 1)
        h % {modulus}
        h.bit_count() + h.bit_length()
    """),
    number=("h / 2**64", "(h >> 11) * 2.0**-53", "float(h)"),
    test=("h {compare} {number}", "{large} * {int} {compare} {large}"),
    statement=lines("""
        h = (h * {large} {add} {int}) & MASK64
        h = ((h ^ {int}) * 0x100000001B3) & MASK64
        h = (h ^ h >> 30) * {large} % 2**64
        h ^= (h << 13) & MASK64
        h = (h << 7 | h >> 57) & MASK64
        h = ~h & MASK64
    """),
    final=("h", "h ^ i", "h % 1009 + u"),
)
