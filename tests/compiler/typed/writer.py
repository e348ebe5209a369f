"""Fills templates with code of the right kinds, using the variables in scope.

A hole stands between backticks. Capitals are the type variables of `kinds.py`.

    list[T]     an expression               int|x,y    one that may use x and y
    &T          a literal                   ~add       one of those WORDS
    x=T         a new name                  x:=T       one that outlives the statement
    a@T         a variable to read          a!T        one to change (the label is optional)
    x           that name or variable again
    block, loop, counted, body              statements: plain, in a loop, in a loop over a
                                            range, and in a nested function
"""

import re
import textwrap
from dataclasses import dataclass, field, replace
from itertools import count
from random import Random

from tests.compiler.typed import expressions, functions, statements, text_templates
from tests.compiler.typed.kinds import TEXTS, VARIABLES, concrete, kind, literal, unify, views

HOLE = re.compile(r"`([^`]*)`")
NAMED = re.compile(r"([a-z]?)(:=|=|@|!)(.+)")
BLOCKS = {
    "block": {},
    "loop": {"in_loop": True, "may_grow": False},
    "counted": {"in_loop": True},
    "body": {"in_loop": False, "may_grow": False, "in_function": True},
}


def lines(text):
    return [each.strip() for line in text.strip().splitlines() for each in line.split(" ;; ")]


def paragraphs(text):
    return text.strip().split("\n\n")


def by_kind(table):
    return [(kind(pattern), lines(text)) for pattern, text in table.items()]


EXPRESSIONS = by_kind(expressions.EXPRESSIONS)
NUMERIC_EXPRESSIONS = by_kind(expressions.NUMERIC_EXPRESSIONS)
DECLARATIONS, CHANGES = lines(statements.DECLARATIONS), lines(statements.CHANGES)
GROWTH, EXITS = lines(statements.GROWTH), lines(statements.EXITS)
LIMITED_GROWTH = [f"if len(`a`) < 12: {template}" for template in GROWTH]
JUMPS, SIDE_EFFECTS = lines(statements.JUMPS), lines(statements.SIDE_EFFECTS)
LOOPS, BRANCHES = paragraphs(statements.LOOPS), paragraphs(statements.BRANCHES)
HANDLERS, FUNCTIONS = paragraphs(statements.HANDLERS), paragraphs(functions.FUNCTIONS)
GARBAGE = paragraphs(functions.GARBAGE)
NUMERIC, NUMERIC_LOOPS = paragraphs(functions.NUMERIC), paragraphs(functions.NUMERIC_LOOPS)
WORDS = expressions.WORDS | text_templates.WORDS
TEXT_STATEMENTS = paragraphs(text_templates.STATEMENTS)
# Text also goes through what takes any value, except where it could double at each step.
TEXT_EXPRESSIONS = by_kind(text_templates.EXPRESSIONS) + [
    (pattern, [each for each in templates if "reduce" not in each and "accumulate" not in each])
    for pattern, templates in EXPRESSIONS
    if len(pattern) > 1 or pattern[0] in VARIABLES
]


@dataclass(frozen=True)
class Variable:
    name: str
    kind: tuple
    # Captured, or the item.
    is_shared: bool = False


@dataclass
class Draft:
    """What the writers of one program share. Variables are made when a hole first needs them."""

    rng: Random
    is_numeric: bool
    changes_shared_state: bool
    is_about_text: bool = False
    captured: list = field(default_factory=list)
    # Locals that the function starts by setting, each with its value.
    hoisted: dict = field(default_factory=dict)
    numbers: count = field(default_factory=count)

    @property
    def expressions(self):
        if self.is_about_text:
            return TEXT_EXPRESSIONS
        return NUMERIC_EXPRESSIONS if self.is_numeric else EXPRESSIONS

    def new_name(self, stem):
        return f"{stem}{next(self.numbers)}"


@dataclass(frozen=True)
class Writer:
    draft: Draft
    scope: tuple = ()
    # The variables that the nearest template brought in, which its holes should mostly use.
    favoured: tuple = ()
    expression_depth: int = 2
    block_depth: int = 2
    in_loop: bool = False
    in_function: bool = False
    may_grow: bool = True

    @property
    def rng(self):
        return self.draft.rng

    def visible(self):
        return [*self.scope, *self.draft.hoisted, *self.draft.captured]

    def changeable(self):
        may_share = self.draft.changes_shared_state
        return [each for each in self.visible() if may_share or not each.is_shared]

    def choose(self, variables):
        weights = [6 if each in self.favoured or each.name == "item" else 1 for each in variables]
        return self.rng.choices(variables, weights)[0]

    def variable(self, wanted, to_change=False):
        """The name of a variable of that kind, which is made if there is none."""
        pool = self.changeable() if to_change else self.visible()
        if found := [each for each in pool if wanted in views(each.kind)]:
            return self.choose(found).name
        wanted = ("list", wanted[1]) if wanted[0] == "iter" else wanted
        share = 1 if self.draft.is_numeric else 0.6
        share = share if not to_change else 0.5 * self.draft.changes_shared_state
        if wanted[0] not in ("it", "fn") and self.rng.random() < share:
            made = Variable(self.draft.new_name("G"), wanted, is_shared=True)
            self.draft.captured.append(made)
        else:
            made = Variable(self.draft.new_name("v"), wanted)
            # Only what is set before it may be used in its value.
            start = Writer(self.draft, self.scope[:1], expression_depth=self.rng.randint(0, 1))
            is_plain = self.rng.random() < 0.5 or self.draft.is_numeric
            value = literal(wanted, self.rng, 6) if is_plain else start.expression(wanted)
            self.draft.hoisted[made] = value
        return made.name

    def leaf(self, wanted):
        found = [each for each in self.visible() if wanted in views(each.kind)]
        if found and self.rng.random() < 0.85:
            return self.choose(found).name
        if len(wanted) > 1 and self.rng.random() < 0.3:
            return self.variable(wanted) if wanted[0] != "it" else literal(wanted, self.rng)
        return literal(wanted, self.rng)

    def expression(self, wanted):
        is_near = any(wanted in views(each.kind) for each in self.scope)
        stops = self.expression_depth <= 0 or self.rng.random() < (0.4 if is_near else 0.1)
        if stops and wanted[0] != "risk":
            return self.leaf(wanted)
        rules, weights = [], []
        for pattern, templates in self.draft.expressions:
            if (bound := unify(pattern, wanted, {})) is not None:
                rules += [(template, bound) for template in templates]
                weights += [0.25 if pattern[0] in ("T", "K", "O") else 1] * len(templates)
        if not rules:
            return self.leaf(wanted)
        # Of a few, the first that reads a variable at hand, or programs would ignore their data.
        drawn = self.rng.choices(rules, weights, k=2)
        template, bound = next((rule for rule in drawn if self.is_apt(*rule)), drawn[0])
        # A template that only names another kind adds no depth.
        depth = self.expression_depth - (not HOLE.fullmatch(template))
        inner = replace(self, expression_depth=depth)
        limit = "[:150]" if wanted in TEXTS and self.in_loop else ""
        return f"({inner.fill(template, bound)[0]}){limit}"

    def is_apt(self, template, bound):
        return any(
            unify(pattern, view, bound) is not None
            for pattern, _ in patterns_in(template)
            if pattern[0] not in VARIABLES
            for each in self.favoured or self.scope
            for view in views(each.kind)
        )

    def bind(self, template, bound):
        """Settle the template's type variables, mostly so that variables in scope fit its holes."""
        patterns = sorted(patterns_in(template), key=lambda each: each[0][0] in VARIABLES)
        for pattern, to_change in patterns:
            fits = {
                each: found
                for each in (self.changeable() if to_change else self.visible())
                for view in views(each.kind)
                if (found := unify(pattern, view, bound)) is not None
            }
            if fits and self.rng.random() < 0.85:
                bound = fits[self.choose(list(fits))]
        return dict(bound)

    def fill(self, template, bound=None, labels=None):
        """The code, and the variables that it leaves in scope."""
        bound, labels, lasting = self.bind(template, bound or {}), dict(labels or {}), []

        def settled(text):
            return concrete(kind(text), bound, self.rng)

        for hole in HOLE.findall(template):
            if (named := NAMED.fullmatch(hole)) and named[1]:
                label, sign, wanted = named[1], named[2], settled(named[3])
                is_new = sign.endswith("=")
                name = self.draft.new_name(label) if is_new else self.variable(wanted, sign == "!")
                labels[label] = Variable(name, wanted)
                lasting += [labels[label]] * (sign == ":=")

        def text_of(match):
            hole, _, seen = match[1].partition("|")
            extra = tuple(labels[label] for label in seen.split(",") if label)
            writer = replace(self, scope=self.scope + extra, favoured=extra or self.favoured)
            if named := NAMED.fullmatch(hole):
                label, sign, wanted = named.groups()
                return labels[label].name if label else self.variable(settled(wanted), sign == "!")
            if hole in labels:
                return labels[hole].name
            if hole in BLOCKS:
                margin = template[: match.start()].rpartition("\n")[2]
                writer = replace(writer, block_depth=self.block_depth - 1, **BLOCKS[hole])
                block, _ = writer.statements(self.rng.choice([1, 1, 2]))
                return textwrap.indent(block, margin).lstrip()
            if hole == "odd":
                return self.rng.choice(functions.ODD_VALUES)
            if hole[0] == "~":
                return self.rng.choice(WORDS[hole[1:]].split())
            if hole[0] == "&":
                return literal(settled(hole[1:]), self.rng)
            return writer.expression(settled(hole))

        return HOLE.sub(text_of, template), tuple(lasting)

    def statement_tables(self):
        is_top, may_nest = self.block_depth == 2, self.block_depth > 0
        if self.draft.is_numeric:
            simple = [each for each in NUMERIC if may_nest or "`block`" not in each]
            return [(simple, 4), (NUMERIC_LOOPS, 0.3 * may_nest), (JUMPS, 0.3 * self.in_loop)]
        if self.draft.is_about_text:
            simple = [each for each in TEXT_STATEMENTS if may_nest or "\n" not in each]
            return [(simple, 12), (CHANGES, 1), (LIMITED_GROWTH, 0.5), (JUMPS, self.in_loop)]
        nesting = 1 if is_top else 0.3 * may_nest
        return [
            (DECLARATIONS, 4 if is_top else 0.5),
            (CHANGES, 7),
            (
                GROWTH if self.may_grow and not self.draft.changes_shared_state else LIMITED_GROWTH,
                2,
            ),
            (JUMPS, 0.7 * self.in_loop),
            (EXITS, 0.5 * (not self.in_function)),
            (SIDE_EFFECTS, 0.5 * self.draft.changes_shared_state),
            (LOOPS, 4 * nesting),
            (BRANCHES, 4 * nesting),
            (HANDLERS, 4 * nesting),
            (FUNCTIONS, 3.5 * is_top),
            (GARBAGE, 0.6 * is_top),
        ]

    def statement(self, table=None):
        table = table or self.rng.choices(*zip(*self.statement_tables(), strict=True))[0]
        drawn = self.rng.choices(table, k=2)
        template = next((each for each in drawn if self.is_apt(each, {})), drawn[0])
        depth = self.rng.choice([1, 1, 2])
        return replace(self, expression_depth=depth).fill(template)

    def statements(self, number):
        """The code, and the writer for what follows it."""
        writer, texts = self, []
        for _ in range(number):
            text, lasting = writer.statement()
            texts.append(text)
            writer = replace(writer, scope=writer.scope + lasting)
        return "\n".join(texts), writer


def patterns_in(template):
    """The kinds that the template reads, each with whether it changes that value."""
    for hole in HOLE.findall(template):
        hole = hole.partition("|")[0]
        if named := NAMED.fullmatch(hole):
            if not named[2].endswith("="):
                yield kind(named[3]), named[2] == "!"
        elif hole[0] not in "~&" and hole not in (*BLOCKS, "odd"):
            if len(hole) > 1 or hole in VARIABLES:
                yield kind(hole), False
