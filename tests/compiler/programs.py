"""A seeded generator of Python source that defines `f(n, x)`, for an int n and a number x.

To add a construct, add a weighted template to a table. Each `{field}` in a template is filled
from the table of that name, or else by the `Writer` method of that name. Fields with the same
`:label` get the same text. Templates that often raise have small weights, so that most items
stay in compiled code. The tables here are the core of scalar code; `FAMILIES` adds the rest.
"""

import random
import string
import textwrap
from dataclasses import dataclass, replace

from tests.compiler import constructs, container_constructs

FAMILIES = {
    name: value
    for name, value in (vars(constructs) | vars(container_constructs)).items()
    if isinstance(value, constructs.Family)
}


def evenly(choices):
    return dict.fromkeys(choices.split(), 1)


# Variables keep to a kind, so that most items raise nothing: i, j and n hold ints or bools,
# u, v and x any number, `maybe` a number or None. `late` may be unbound.
WORDS = {
    "int_variable": evenly("i j n"),
    "number_variable": evenly("u v x"),
    "int_literal": {
        **dict.fromkeys(["0", "1", "2", "3", "5", "7", "8", "100", "(-1)", "(-4)", "True"], 12),
        **evenly("False 2147483648 9007199254740993 9223372036854775807"),
    },
    "float_literal": {
        **dict.fromkeys(["0.0", "0.1", "0.5", "1.0", "2.0", "(-1.5)", "(-0.0)", "3.75"], 8),
        **evenly("1e308 5e-324 1e999 9007199254740992.0"),
    },
    "small": evenly("1 2 3 4 5"),
    "step": evenly("1 2 3 -1 -2"),
    "add": evenly("+ -"),
    "divide": evenly("// %"),
    "bitwise": evenly("& | ^"),
    "compare": evenly("< <= == != > >="),
    "logic": evenly("and or"),
    "extreme": evenly("min max"),
    "jump": evenly("break continue"),
}

LEAVES = {
    "int": {"{int_variable}": 12, "{int_literal}": 6, "LIMIT": 1, "offset": 1},
    "number": {
        "{number_variable}": 10,
        "{int_variable}": 3,
        "{float_literal}": 4,
        "{int_literal}": 2,
        "SCALE": 1,
    },
    "test": {
        "{int_variable} % {small} == 0": 3,
        "{number_variable} {compare} {int_variable}": 3,
        "maybe is None": 1,
        "maybe is not None": 1,
        "{number_variable}": 1,
    },
}

EXPRESSIONS = {
    "int": {
        "{int} {add} {int}": 8,
        "{int} * {int}": 4,
        "{int} {divide} ({int} or 3)": 4,
        "{int} {divide} {small}": 3,
        "{int} {divide} {int}": 0.3,
        "{int} {bitwise} {int}": 4,
        "{int} << ({int} & 7)": 2,
        "{int} >> ({int} & 127)": 2,
        "{int} >> {int}": 0.2,
        "({int} % 50) ** ({int} & 3)": 2,
        "-{int}": 1,
        "+{int}": 1,
        "~(+{int})": 1,
        "not {test}": 1,
        "{number} {compare} {number}": 2,
        "{int} {logic} {int}": 2,
        "{int} if {test} else {int}": 2,
        "abs({int})": 1,
        "{extreme}({int}, {int})": 2,
        "int({number})": 2,
        "bool({number})": 1,
        "{int_call}": 3,
    },
    "number": {
        "{int}": 4,
        "{number} {add} {number}": 8,
        "{number} * {number}": 5,
        "{number} / ({number} or 2)": 4,
        "{number} / {number}": 0.3,
        "{number} {divide} ({number} or 0.5)": 4,
        "({number} % 9 - 4) ** {small}": 2,
        "(abs({number}) + 1) ** -{small}": 1,
        "abs({number}) ** 0.5": 1,
        "{number} ** 0.5": 0.1,
        "-{number}": 1,
        "+{number}": 1,
        "{number} {logic} {number}": 2,
        "{number} if {test} else {number}": 3,
        "{number} if maybe is None else maybe": 1,
        "maybe or {number}": 1,
        "abs({number})": 1,
        "{extreme}({number}, {number})": 2,
        "{extreme}({number}, {number}, {number})": 1,
        "float({number})": 2,
        "{number_call}": 3,
    },
    "test": {
        "{number} {compare} {number}": 6,
        "{number} {compare} {number} {compare} {number}": 2,
        "{test} {logic} {test}": 3,
        "not {test}": 1,
        "{int} & 1": 2,
        "maybe == {number}": 0.5,
    },
}

CALLS = {
    "int": {"int_helper({int})": 1, "int_helper({int}, {int})": 1},
    "number": {"number_helper({int})": 1, "number_helper({int}, {number})": 2},
}

SIMPLE_STATEMENTS = {
    "{int_variable} = {stored_int}": 6,
    "{number_variable} = {stored_number}": 6,
    "{int_variable} {add}= {stored_int}": 3,
    "{int_variable} {bitwise}= {stored_int}": 1,
    "{int_variable} {divide}= {small}": 1,
    "{int_variable} <<= 1": 0.5,
    "{int_variable} >>= {small}": 0.5,
    "{number_variable} {add}= {stored_number}": 3,
    "{number_variable} *= {float_literal}": 1,
    "{number_variable} /= {small}": 1,
    "{number_variable:a} %= 7\n{number_variable:a} **= 2": 0.5,
    "i, j = j, i": 1,
    "u, v = v, u": 1,
    "u, v, x = {stored_number}, u, v": 1,
    "u = i = {stored_int}": 0.5,
    "maybe = {stored_number} if {test} else None": 2,
    "if {test}:\n    return {result}": 1.5,
    "if {int} % 17 == 5:\n    raise ValueError(f'bad {{n}}')": 0.7,
    "if n % 9:\n    late = {stored_number}\nif {test}:\n    v = late": 0.7,
}

LOOP_STATEMENTS = {"if {test}:\n    {jump}": 10}

COMPOUND_STATEMENTS = {
    "if {test}:\n{block}": 4,
    "if {test}:\n{block}\nelse:\n{block}": 4,
    "if {test}:\n{block}\nelif {test}:\n{block}\nelse:\n{block}": 2,
    "for {int_variable} in {range}:\n{loop_block}": 5,
    "for {int_variable} in {range}:\n{loop_block}\nelse:\n{block}": 2,
    "{fuel:a} = {small}\nwhile {fuel:a} and {test}:\n    {fuel:a} -= 1\n{loop_block}": 2,
    "{fuel:a} = 0\nwhile {fuel:a} < 4:\n    {fuel:a} += 1\n{loop_block}\nelse:\n{block}": 1,
    "{fuel:a} = 0\nwhile True:\n    {fuel:a} += 1\n    if {fuel:a} > 3:\n        break\n"
    "{loop_block}": 1,
}

PHRASES = {
    "range": {
        "range({int} % 6)": 3,
        "range({int} % 4, {small})": 2,
        "range({int} % 7 - 3, {int} % 7 - 3, {step})": 2,
        "range(-3, {int} % 5, {int} % 5 - 2 or 1)": 1,
        "range(2, -2, {int} % 11 - 5)": 0.3,
    },
    "result": {"{number}": 6, "{int}": 3, "{test}": 1, "maybe": 1, "None": 0.5},
    # Mostly a mix of every variable, so that a wrong value anywhere shows.
    "final": {
        "i + 3 * j - n + u + v * 2 - x": 3,
        "(i ^ j) + n if n & 1 else u - v": 2,
        "{result}": 2,
    },
}

MODULE = """\
import functools, math, types
import numpy as np
{module}
LIMIT = {int_literal}
SCALE = {float_literal}

def make(offset):
    def int_helper(n, j={int_literal}):
        i = u = v = x = n
        maybe = None
        return {helper_int}

    def number_helper(n, x={float_literal}):
        i, j, u, v, maybe = 1, n, x, 0, x
{helper_body}
        return {helper_number}

    def f(n, x):
        i, j = n % 10, {int_literal}
        u, v = {int_literal}, x
        maybe = None
{setup}
{body}
        return {final}

    return f

f = make({int_literal})
"""


@dataclass(frozen=True)
class Writer:
    rng: random.Random
    families: tuple = ()
    expression_depth: int = 2
    block_depth: int = 2
    in_loop: bool = False
    may_call: bool = True

    def fill(self, template):
        text, labelled = "", {}
        for literal, name, label, _ in string.Formatter().parse(template):
            text += literal
            if name and label:
                text += labelled.setdefault(label, self.field(name))
            elif name:
                text += self.field(name)
        return text

    def pick(self, table):
        return self.fill(self.rng.choices(list(table), list(table.values()))[0])

    def field(self, name):
        if name in EXPRESSIONS:
            return self.expression(name)
        for family in self.families:
            if name in family.words:
                return self.rng.choice(family.words[name].split())
        table = WORDS.get(name) or PHRASES.get(name)
        return self.pick(self.widened(table, name)) if table else getattr(self, name)()

    def widened(self, table, kind):
        """The table, with half as much weight again for the families' templates of this kind."""
        added = [text for family in self.families for text in getattr(family, kind, ())]
        return table | {text: sum(table.values()) / 2 / len(added) for text in added}

    def module(self):
        return "\n".join(family.module for family in self.families)

    def setup(self):
        return textwrap.indent("\n".join(family.setup for family in self.families), "    " * 2)

    def helper(self):
        """Helpers lack the variables that a family sets up in `f`."""
        families = tuple(family for family in self.families if not family.setup)
        return replace(self, families=families, may_call=False, block_depth=1)

    def expression(self, kind):
        if self.expression_depth == 0 or self.rng.random() < 0.25:
            return self.pick(LEAVES[kind])
        inner = replace(self, expression_depth=self.expression_depth - 1)
        return f"({inner.pick(self.widened(EXPRESSIONS[kind], kind))})"

    def int_call(self):
        return self.pick(CALLS["int"] if self.may_call else LEAVES["int"])

    def number_call(self):
        return self.pick(CALLS["number"] if self.may_call else LEAVES["number"])

    def stored(self, kind):
        """Products that feed back into themselves are reduced, or they would grow without end."""
        text = self.expression(kind)
        grows = any(
            sign in text
            for sign in ("*", "<<", "helper", "pow", "math", "affine", "tripled", "apply")
        )
        return f"{text} % 1009" if grows and self.in_loop else text

    def stored_int(self):
        return self.stored("int")

    def stored_number(self):
        return self.stored("number")

    def fuel(self):
        return f"fuel{self.block_depth}"

    def statements(self, count, indent):
        table = dict(SIMPLE_STATEMENTS)
        table |= COMPOUND_STATEMENTS if self.block_depth else {}
        table |= LOOP_STATEMENTS if self.in_loop else {}
        table = self.widened(table, "statement")
        return textwrap.indent("\n".join(self.pick(table) for _ in range(count)), "    " * indent)

    def block(self):
        return replace(self, block_depth=self.block_depth - 1).statements(self.rng.randint(1, 2), 1)

    def loop_block(self):
        return replace(self, in_loop=True).block()

    def body(self):
        return self.statements(self.rng.randint(2, 4), 2)

    def helper_body(self):
        return self.helper().statements(1, 2)

    def helper_int(self):
        return self.helper().expression("int")

    def helper_number(self):
        return self.helper().expression("number")


def program(seed):
    rng = random.Random(seed)
    names = rng.sample(list(FAMILIES), rng.choice([0, 1, 1, 1, 2, 3]))
    writer = Writer(rng, tuple(FAMILIES[name] for name in names))
    return f"# seed {seed}: {' '.join(names)}\n{writer.fill(MODULE)}"


def arguments(seed, count=60):
    """Rows of (n, x): mostly ordinary, with a few values at the edges of the machine's types."""
    rng = random.Random(seed)

    def integer():
        if rng.random() < 0.06:
            return rng.choice([2**31, 2**53 + 1, 2**62, 2**63 - 1, -(2**63)])
        return rng.randint(-20, 100)

    def real():
        if rng.random() < 0.1:
            return rng.choice([0.0, -0.0, 5e-324, 1e308, float("inf"), float("nan")])
        return rng.choice([rng.uniform(-50, 50), rng.randint(-20, 20) / 2])

    second = rng.choice([integer, real, real])
    return [(integer(), second()) for _ in range(count)]
