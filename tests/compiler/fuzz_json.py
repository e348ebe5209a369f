"""Compares `json` with compiled code on mutated documents: python -m tests.compiler.fuzz_json"""

import argparse
import json
import random
from collections import Counter

import pymr

ATOMS = r"""
    0 -0 7 -12 1234567890123 9223372036854775807 -0.0 1.5 2E+3 1e-7 1e999 0.1234567890123456789
    true false null NaN Infinity -Infinity "" "a" "é€😀" "\n\"\\\/\b\f\r\t" "\u00e9\u0000" "\ud800"
    "\uD83D\ude00" "\udc00\ud800\u0041" "sixteen_or_more_plain_characters" [] {}""".split()
KEYS = r'"a" "a" "a" "b" "b" "" "é" "\u0061" "a_key_of_over_thirty_two_characters"'.split()
SPACES = ["", "", "", " ", " ", "\n\t\r "]
NOISE = [*'{}[],:"\\-+.eEu019dDn \t\0\x1f\x0c\x7f\xa0\ufeff\ud800\u0661', "9" * 20, '"a":', "\\u"]
BATCH = 20_000


def document(rng, depth=0):
    if depth > 2 or rng.random() < (0.6 if depth else 0.05):
        return rng.choice(ATOMS)
    is_a_dict, space = rng.random() < 0.7, rng.choice(SPACES)
    members = (
        (f"{rng.choice(KEYS)}{rng.choice(SPACES)}:{space}" if is_a_dict else "")
        + document(rng, depth + 1)
        for _ in range(rng.randrange(5))
    )
    return ("{%s}" if is_a_dict else "[%s]") % (space + f",{space}".join(members) + space)


def mutated(rng, text):
    for _ in range(rng.choice((0, 1, 1, 1, 2))):
        at = rng.randint(0, len(text))
        text = text[:at] + rng.choice(NOISE) * rng.randrange(2) + text[at + rng.randrange(3) :]
    return text


def outcome(text):
    try:
        value = json.loads(text)
    except json.JSONDecodeError:
        return "malformed"
    except UnicodeDecodeError:
        return "not UTF-8"
    size = len(value) if isinstance(value, dict) else -1
    inner = value.get("a") if isinstance(value, dict) else None
    found = [inner.get("b", "absent") if isinstance(inner, dict) else inner, size]
    return [
        found,
        value,
        json.dumps(value),
        json.dumps([value], ensure_ascii=False, sort_keys=True),
    ]


def compare(seed, count):
    rng, counts = random.Random(seed), Counter()
    while counts["checked"] < count:
        size = min(BATCH, count) // 2
        models = [document(rng) for _ in range(size // 4)]
        texts = [mutated(rng, rng.choice(models)) for _ in range(2 * size)]
        data = [text.encode(errors="surrogatepass") for text in texts[size:]]
        data[::9] = [each.replace(b"\xa9", b"") for each in data[::9]]
        for items in (texts[:size], data):
            results = pymr.map(outcome, items, engine="native")
            counts.update(checked=size, native=pymr.last_run().native)
            for item, result in zip(items, results, strict=True):
                assert repr(result) == repr(outcome(item)), (seed, item, result)
                counts["valid"] += type(result) is list
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--count", type=int, default=10**6)
    options = parser.parse_args()
    print(f"seed {options.seed}: no mismatch in", dict(compare(options.seed, options.count)))
