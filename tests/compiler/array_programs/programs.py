"""Writes a random array program from a seed, running each statement to see that it mostly works."""

import random
import re
import textwrap
import warnings
from dataclasses import dataclass

import numpy as np

from tests.compiler.array_programs import templates
from tests.compiler.array_programs.prelude import LAYOUTS

START = "from tests.compiler.array_programs.prelude import *"
# Around the widths of vectors, the most that is held in registers, and a block of pairwise sums.
SIZES = [0, 1, 2, 3, 3, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 64, 127, 128, 129, 137, 257, 300]
# Around the length of NumPy's buffers, by which it casts and then sums.
LONG_SIZES = [8191, 8192, 8193, 8200, 17_000]
LARGEST_ARRAY = 100_000
# So that broadcasting two of them does not fill the memory.
LARGEST_OPERAND = 3000
LONG_EVERY = 23
PROBES = 4
ATTEMPTS = 12
HOLE = re.compile(r"\$([a-z]+|N|M)")
NAME = re.compile(r"\w+")
COMPARISON = re.compile(r" [<>] |[<>=!]= |less|equal")
NUMBERS = (bool, int, float, np.bool_, np.integer, np.float32, np.float64)
FLAVOURS = ["positive", "positive", "signed", "signed", "tied", "awkward"]
USUAL_LAYOUTS = ["packed"] * 12 + ["reversed", "stepped", "transposed", "padded"] * 3
# What is done with a warning, and with a floating-point flag.
POLICIES = [("always", {})] * 4 + [("always", {"all": "ignore"})] * 4
POLICIES += [
    ("ignore", {}),
    ("error", {}),
    ("always", {"all": "warn"}),
    ("always", {"all": "raise"}),
]


def is_array(value):
    return type(value) is np.ndarray and value.ndim > 0 and value.dtype.name in templates.DTYPES


def may_crash_numpy(text, variables):
    """NumPy 2.0 crashes comparing a strided matrix with an int that its dtype cannot hold."""
    if np.lib.NumpyVersion(np.__version__) >= "2.4.0" or not COMPARISON.search(text):
        return False
    arrays = filter(is_array, map(variables.get, NAME.findall(text)))
    return any(a.dtype.kind in "iu" and a.ndim > 1 and not a.flags.forc for a in arrays)


KINDS = {
    "array": is_array,
    "own": is_array,
    "vector": lambda value: is_array(value) and value.ndim == 1,
    "matrix": lambda value: is_array(value) and value.ndim == 2,
    "mask": lambda value: is_array(value) and value.dtype.kind == "b",
    "integers": lambda value: is_array(value) and value.dtype.kind in "iu",
    "number": lambda value: isinstance(value, NUMBERS),
}


@dataclass(frozen=True)
class Program:
    # The source of each global, and of each argument's column. Only those that are used are made.
    captured: dict[str, str]
    columns: dict[str, str]
    body: tuple[str, ...]
    results: tuple[str, ...]
    # The items, as a slice of the columns.
    start: int = 0
    stop: int | None = None
    # Run before a second call.
    change: str = ""
    on_error: str = "return"
    seed: int | None = None
    policy: tuple[str, dict] = POLICIES[0]

    @property
    def source(self):
        results = ", ".join(self.results)
        body = "\n".join([*self.body, f"return {results}"])
        used = set(NAME.findall(body + "\n" + self.change))
        used |= {"FLAT"} if "ALIAS" in used else set()
        arguments = [name for name in self.columns if name in used] or list(self.columns)[:1]
        columns = (f"    {self.columns[name]}[{self.start}:{self.stop}]," for name in arguments)
        return "\n".join(
            [
                START,
                *(f"{name} = {text}" for name, text in self.captured.items() if name in used),
                *("COLUMNS = [", *columns, "]"),
                f"def f({', '.join(arguments)}):",
                textwrap.indent(body, "    "),
            ]
        )

    def __str__(self):
        how = f"on_error={self.on_error!r}, seed={self.seed}, warnings and errstate: {self.policy}"
        change = [f"# Before a second call: {self.change}"] if self.change else []
        return "\n".join([self.source, f"# {how}", *change])


class UnsuitableError(Exception):
    """Nothing was found to fill a hole."""


class Writer:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.choose_sizes()
        # A program keeps to a few dtypes and families, so that their members meet each other.
        self.dtypes = rng.choices(templates.DTYPES, k=2)
        families = rng.sample(sorted(templates.EXPRESSIONS), rng.choice([1, 2, 2, 3]))
        self.expressions = [piece for name in families for piece in templates.EXPRESSIONS[name]]
        self.captured, self.columns = self.make_captured(), self.make_columns()
        self.body, self.variables = [], []
        self.inputs = ["i", "x", *rng.sample(["a", "a", "b", "C", "D", "E"], 3)]
        self.probes = self.make_probes()

    def choose_sizes(self):
        rng = self.rng
        self.count = rng.choice([24, 24, 24, 24, 150])
        self.length = rng.choice(SIZES[3:])
        is_fixed = rng.random() < 0.5
        self.sizes = {"N": str(self.length) if is_fixed else "n", "M": rng.choice("1233489")}
        self.lengths = [self.length if is_fixed else rng.choice(SIZES) for _ in range(self.count)]
        if rng.random() < 0.4:
            self.lengths = [self.length] * self.count

    def sample(self, seed, shape, layouts=(*USUAL_LAYOUTS, *LAYOUTS)):
        choice = self.rng.choice
        dtype, flavour, layout = choice(self.dtypes), choice(FLAVOURS), choice(layouts)
        return f"sample({seed}, {shape}, {dtype!r}, {flavour!r}, {layout!r})"

    def shape(self, length):
        m = self.sizes["M"]
        shapes = [f"({length}, {m})", f"({m}, {length})", f"({m}, {length}, 2)", f"(1, {length})"]
        return self.rng.choices([length, *shapes], [8, 3, 3, 1, 1])[0]

    def make_captured(self):
        return {
            "C": self.sample(1, self.length),
            "D": self.sample(2, self.shape(self.length)),
            "E": self.sample(3, self.shape(self.sizes["M"])),
            "OUT": self.sample(4, (self.count, self.length)),
            "FLAT": self.sample(5, self.count),
            "ALIAS": self.rng.choice(["FLAT", "FLAT[::-1]", "FLAT[1:]"]),
            "SHARED_RANDOM": "random.Random(6)",
            "SHARED_RNG": "np.random.default_rng(7)",
        }

    def make_columns(self):
        count, choice = self.count, self.rng.choice
        lengths = self.lengths if len(set(self.lengths)) > 1 else f"[{self.length}] * {count}"
        each = f"for k, n in enumerate({lengths})"
        return {
            "i": f"range({count})",
            "n": f"list({lengths})",
            "x": f"sample(8, {count}, 'float64', {choice(FLAVOURS)!r}).tolist()",
            "a": f"[{self.sample('k', self.shape('n'))} {each}]",
            "b": choice(
                [
                    f"[{self.sample('k + 500', 'n')} {each}]",
                    f"list({self.sample(9, (count, self.length))})",
                    self.sample(9, (count, self.length)),
                ]
            ),
            "spawned": f"np.random.default_rng(10).spawn({count})",
            "sequence": f"np.random.SeedSequence(11).spawn({count})",
        }

    def make_probes(self):
        """The variables of a few items, among them the largest."""
        shared = {}
        exec("\n".join([START, *map(" = ".join, self.captured.items())]), shared)
        columns = {name: eval(text, shared) for name, text in self.columns.items()}
        chosen = [self.lengths.index(max(self.lengths)), *range(1, PROBES)]
        return [shared | {name: column[k] for name, column in columns.items()} for k in chosen]

    def fill(self, template, depth=0):
        first = {}

        def filling(match):
            hole = match[1]
            if hole in templates.WORDS:
                return HOLE.sub(filling, self.rng.choice(templates.WORDS[hole]))
            if hole in self.sizes:
                return self.sizes[hole]
            if hole == "new":
                return f"v{len(self.body)}"
            if hole == "same":
                return first["text"]
            text = self.of_kind(hole, depth)
            if hole == "own" or not first:
                first["text"] = text
            return text

        return HOLE.sub(filling, template)

    def of_kind(self, kind, depth):
        for attempt in range(ATTEMPTS):
            if kind == "own":
                text = self.rng.choice(self.variables * 12 + ["a", "b"])
            elif depth < 2 and self.rng.random() < (0.25 if attempt < ATTEMPTS // 2 else 0.8):
                text = self.nested(kind, depth + 1)
            else:
                text = self.rng.choice(self.variables * 2 + self.inputs)
            if may_crash_numpy(text, self.probes[0]):
                continue
            try:
                value = eval(text, self.probes[0])
            except Exception:
                continue
            if KINDS[kind](value) and np.size(value) <= LARGEST_OPERAND:
                return text
        raise UnsuitableError

    def nested(self, kind, depth):
        ways = {"mask": "$array $compare $literal", "number": "$vector[$k]"}
        template = self.rng.choice(self.expressions)
        if kind in ways and self.rng.random() < 0.5:
            template = ways[kind]
        return f"({self.fill(template, depth)})"

    def failures(self, statement):
        """The probes after the statement, and how many of them it failed on."""
        probes, failed = [dict(probe) for probe in self.probes], 0
        for probe in probes:
            try:
                exec(statement, probe)
            except Exception:
                failed += 1
        return probes, failed

    def add(self, choices):
        """Adds one of the statements, if one can be made to work. Now and then, one that fails."""
        for _ in range(ATTEMPTS):
            try:
                statement = self.fill(self.rng.choice(choices))
            except UnsuitableError:
                continue
            if may_crash_numpy(statement, self.probes[0]):
                continue
            probes, failed = self.failures(statement)
            name = f"v{len(self.body)}"
            value = probes[0].get(name)
            if isinstance(value, np.ndarray) and value.size > LARGEST_ARRAY:
                continue
            if failed <= 1 or self.rng.random() < 0.01:
                self.probes = probes
                self.body.append(statement)
                self.variables += [name] if name in probes[0] else []
                return

    def start_drawing(self):
        """Returns the statements that draw."""
        start, generator, draws = self.rng.choice(templates.GENERATORS)
        if start:
            self.add([start])
        return [f"$new = {generator}.{draw}" for draw in draws]

    def results(self):
        names = [name for name in self.variables[:-1] if self.rng.random() < 0.6]
        names += self.variables[-1:]
        if self.rng.random() < 0.25:
            names = [f"{n}.tolist()" if is_array(self.probes[0][n]) else n for n in names]
        return tuple(names)

    def change(self):
        """Something that a kernel made for the first call must notice."""
        name = self.rng.choice(["C", "D", "E"])
        if not any(name in NAME.findall(statement) for statement in self.body):
            return ""
        shape = self.rng.choice([f"{name}.shape", f"{name}[1:].shape", "3"])
        in_place = f"if {name}.flags.writeable: {name}[...] = {name}[::-1]"
        return self.rng.choice(["", in_place, f"{name} = {self.sample(12, shape)}"])

    def program(self):
        rng = self.rng
        assignments = [f"$new = {piece}" for piece in self.expressions]
        theme = rng.choice(
            ["values"] * 4 + ["changes"] * 2 + ["control", "stores", "draws", "draws"]
        )
        themed = {
            "changes": templates.CHANGES,
            "control": templates.CONTROL + templates.CHANGES[:9],
        }
        themed = themed.get(theme, templates.STORES if theme == "stores" else assignments)
        if theme == "draws":
            themed = self.start_drawing()
        elif theme in ("changes", "control") or rng.random() < 0.4:
            self.add([f"$new = {piece}" for piece in templates.MAKERS])
            self.add(["$new = $array * 1", "$new = $array.copy()", "$new = np.array([x, i, -x])"])
        for step in range(rng.randint(1, 4)):
            self.add(themed if step == 0 or rng.random() < 0.6 else assignments)
            if theme in ("stores", "draws") and rng.random() < 0.25:
                self.add(templates.FAULTS)
        return Program(
            self.captured,
            self.columns,
            tuple(self.body),
            self.results(),
            stop=self.count,
            change=self.change(),
            on_error="raise" if theme in ("stores", "draws") and rng.random() < 0.5 else "return",
            seed=rng.choice([None, None, 5]) if theme == "draws" else None,
            policy=rng.choice(POLICIES),
        )


class LongWriter(Writer):
    """One operation on long arrays."""

    def choose_sizes(self):
        self.count, self.length = PROBES, self.rng.choice(LONG_SIZES)
        self.sizes = {"N": "n", "M": self.rng.choice("23")}
        self.lengths = [self.length] * self.count

    def of_kind(self, kind, depth):
        if names := [name for name in "xabCD" if KINDS[kind](self.probes[0][name])]:
            return self.rng.choice(names)
        raise UnsuitableError

    def program(self):
        family = self.rng.choice(["reducing", "reducing", "ufuncs", "ordering"])
        self.add([f"$new = {piece}" for piece in templates.EXPRESSIONS[family]])
        body, results = tuple(self.body), tuple(self.variables)
        return Program(self.captured, self.columns, body, results, stop=self.count)


def program(seed):
    # The probes draw from the shared generators.
    random.seed(seed)
    np.random.seed(seed % 2**32)
    with warnings.catch_warnings(action="ignore"):
        return (LongWriter if seed % LONG_EVERY == 0 else Writer)(seed).program()
