"""Random patterns and subjects against `re`.

python -m tests.compiler.patterns.fuzz [--pairs 1000000] [--seed 0] [--subjects 500]

Most of its kernels are drafts. With PYMR_FORM=scalar they are optimised.
"""

import argparse
import contextlib
import random
import re
import sys
import warnings

from pymr._compiler.patterns.reading import read
from pymr._compiler.symbolic.values import UnsupportedError
from tests.compiler.patterns.oracle import MODES, differences

# Small alphabets make matches likely. Some letters here have case partners in or out of ASCII.
ALPHABETS = (
    *["ab", "abc", "ab\n", "aAb ", "a1 _-"] * 2,
    "a\xe9\xc9 ",
    "a\xe9\u20ac\U0001f600",
    "kK\u212asS\u017f",
    "iI\u0130\u0131 ",
    "\u03c3\u03c2\u03a3\xb5\u03bc\u0345",
    "1\u0663\xb2\x1c\x85\u2003x",
    "\xdf\u1e9e\u01c4\u01c5\u01c6\ufb05\ufb06",
    "\U00010400\U00010428a\ud800\0",
)
BYTE_ALPHABETS = "ab", "abc", "aAb\n", "a1 _-", "a\xe9\xc9\x80\xff", "\0@`\x1c\x85 "
CATEGORIES = r"\d", r"\D", r"\w", r"\W", r"\s", r"\S"
ANCHORS = "^", "$", r"\A", r"\Z", r"\b", r"\B", *[r"\z"] * (sys.version_info >= (3, 14))
COUNTS = *"**++??", "{2}", "{0}", "{1}", "{,2}", "{1,3}", "{2,}", "{2,4}"
LARGE_COUNTS = "{33}", "{5,40}", "{31,}"
FLAGS = re.IGNORECASE, re.MULTILINE, re.DOTALL, re.ASCII, re.VERBOSE


class Writer:
    def __init__(self, rng, alphabet):
        self.rng, self.alphabet = rng, alphabet
        self.groups = self.repeats = 0
        self.has_loops = False

    def letter(self):
        return re.escape(self.rng.choice(self.alphabet))

    def member(self):
        span = "-".join(map(re.escape, sorted(self.rng.choices(self.alphabet, k=2))))
        return self.rng.choice([self.letter(), self.letter(), span, self.rng.choice(CATEGORIES)])

    def character(self):
        members = "".join(self.member() for _ in range(self.rng.randint(1, 3)))
        others = ".", self.rng.choice(CATEGORIES), f"[{members}]", f"[^{members}]"
        return self.rng.choice([self.letter()] * 4 + [*others])

    def sequence(self, depth):
        return "".join(self.piece(depth) for _ in range(self.rng.choice([0, 1, 1, 1, 2, 2, 3])))

    def options(self, depth):
        return "|".join(self.sequence(depth) for _ in range(self.rng.choice([1, 1, 2, 2, 3])))

    def count(self, counts):
        self.repeats += 1
        return self.rng.choice(counts) + self.rng.choice(["", "", "", "?", "?", "+"])

    def piece(self, depth):
        rng, roll = self.rng, self.rng.random()
        if roll < 0.08:
            return rng.choice(ANCHORS)
        if roll < 0.16 and self.groups:
            return rf"(?:\{rng.randint(1, self.groups)})"
        if roll < 0.2:
            return "".join(self.letter() for _ in range(rng.choice([2, 3, 9])))
        if roll < 0.6 or not depth:
            is_repeated = rng.random() < 0.55
            return self.character() + (self.count(COUNTS * 3 + LARGE_COUNTS) if is_repeated else "")
        group = self.group(depth - 1)
        if rng.random() < 0.5:
            return group
        self.has_loops = True
        return group + self.count(COUNTS)

    def group(self, depth):
        rng, roll = self.rng, self.rng.random()
        if roll < 0.45 and self.groups < 4:
            self.groups += 1
            return f"({self.options(depth)})"
        if roll < 0.55 and self.groups:
            return (
                f"(?({rng.randint(1, self.groups)}){self.sequence(depth)}|{self.sequence(depth)})"
            )
        if roll < 0.62:
            behind = "".join(self.character() for _ in range(rng.randint(1, 2)))
            return f"(?<{rng.choice('=!')}{rng.choice([behind, behind, self.options(0)])})"
        if roll < 0.66:
            count = rng.choice([5, 16])
            self.repeats += 1
            words = ("".join(self.letter() for _ in range(rng.randint(0, 4))) for _ in range(count))
            return f"(?:{'|'.join(words)})"
        kind = rng.choice([*"::::>>==!", "i:", "-i:", "s:", "m:", "a:"])
        return f"(?{kind}{self.options(depth)})"


def random_case(rng, kind):
    """A pattern that pymr takes, its mode, its alphabet, and the longest subject that is safe."""
    while True:
        writer = Writer(rng, rng.choice(ALPHABETS if kind is str else BYTE_ALPHABETS))
        source = "".join(writer.piece(rng.randint(0, 3)) for _ in range(rng.randint(1, 4)))
        flags, mode = sum(flag for flag in FLAGS if rng.random() < 0.2), rng.choice(MODES)
        with (
            contextlib.suppress(re.error, UnsupportedError),
            warnings.catch_warnings(action="ignore"),
        ):
            pattern = re.compile(source if kind is str else source.encode("latin-1"), flags)
            read(pattern, mode == "search")
            longest = (9 if writer.repeats < 4 else 5) if writer.has_loops else 80
            if len(source) < 150 and writer.repeats < 7:
                return (
                    pattern,
                    mode,
                    writer.alphabet,
                    longest if writer.repeats < 4 else min(longest, 12),
                )


def random_subject(rng, alphabet, longest):
    size = rng.randint(0, longest if rng.random() < 0.3 else min(longest, 6))
    subject = "".join(rng.choices(alphabet, [rng.random() ** 3 for _ in alphabet], k=size))
    if rng.random() < 0.7:
        return subject, 0, size
    return subject, *sorted(rng.choices(range(size + 1), k=2))


def check_batch(seed, patterns, subjects):
    """The differences from `re`, in one kernel."""
    rng, kind = random.Random(seed), bytes if seed % 4 == 3 else str
    cases, rows = [], []
    for case in range(patterns):
        pattern, mode, alphabet, longest = random_case(rng, kind)
        cases.append((pattern, mode))
        for _ in range(subjects):
            subject, *ends = random_subject(rng, alphabet, longest)
            rows.append((case, subject if kind is str else subject.encode("latin-1"), *ends))
    return differences(cases, rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in ("pairs", 1_000_000), ("seed", 0), ("subjects", 500), ("patterns", 20):
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    batches, mismatches = -(-args.pairs // (args.patterns * args.subjects)), 0
    for seed in range(args.seed, args.seed + batches):
        found = check_batch(seed, args.patterns, args.subjects)
        mismatches += len(found)
        for line in found[:: len(found) // 2 + 1]:
            print(f"seed {seed}: {line!a}", flush=True)
    patterns = batches * args.patterns
    print(f"{patterns} patterns, {patterns * args.subjects} pairs, {mismatches} mismatches")
    return bool(mismatches)


if __name__ == "__main__":
    sys.exit(main())
