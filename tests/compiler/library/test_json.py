import json
import random

import pytest

import pymr
from tests.compiler import fuzz_json
from tests.compiler.cases import check_exact, check_native
from tests.compiler.oracle import define

MODULE = """
import json
from json import loads, dumps

def record(n):
    return loads('{"n": 0, "user": {"id": %d, "at": {"x": 1.5}}, "tags": ["a", {"b": null}],'
                 ' "s": "caf\\\\u00e9", "n": %d, "none": null}' % (n, n))
"""


def test_a_document_reads_as_a_dict_does():
    table = """
    r = record(n); r["user"]["at"]["x"]
    r = record(n); r.get("n"), "s" in r, "t" in r, 1 in r, len(r), bool(r), isinstance(r, dict)
    r = record(n); r["user"] is r["user"], r["tags"] is r["tags"], r["user"] is record(n)["user"]
    r = record(n); r["s"] == "café", r["s"]

    match record(n):
        case {"user": {"id": 3}}: return "three"
        case {"tags": [_, {"b": None}], "n": int(k)}: return k

    try: return record(n)["user"]["name" if n else "id"]
    except KeyError: return "absent"
    """
    check_native(table, MODULE)
    check_native("r = record(n); list(r), list(r.values()), r == record(3)", MODULE)


def test_a_change_shows_through_every_name():
    table = """
    r = record(n); u = r["user"]; u["x"] = (n, "y"); r
    r = record(n); u = r["user"]; r.pop("user")["id"] = 9; u["id"], dumps(r)
    r = record(n); r["tags"].append(n); r[n] = r["tags"]; r["new"] = {"k": 1}; r["new"]["k"], r
    r = record(n); u = r["user"]; both = [u, r]; del u["at"]; both, {**u}

    r = record(n); r["t"] = TABLE; r["t"]["a"]["c"]["d"], r["t"] is TABLE

    first, total = record(n), 0
    tags, user = first["tags"], first["user"]
    for k in range(3000): total += len(record(k))
    return first["s"], first["tags"] is tags, user, total
    """
    check_native(table, MODULE + "TABLE = {'z': 1, 'a': {'b': 2, 'c': {'d': 3}}}")


def test_dumps_has_each_style():
    table = r"""
    dumps({"a": (n, n / 3, True, None), n: [], 1.5: {}, None: "\x7f\n\xe9\U0001f600", False: -n})
    dumps([record(n), {}, []], indent=n - 1, sort_keys=True)
    dumps({n: 'é"', -1: (n - 9) & 2**64 - 1}, sort_keys=True, ensure_ascii=False, indent="\t")
    dumps(TABLE, separators=(",", ":"), default=str, cls=None)

    try: return dumps([1e308 * n], allow_nan=n > 5)
    except ValueError: return "refused"
    """
    check_native(table, MODULE + "TABLE = {'a': [[1, 2], {'b': ('c', 0.5)}]}")


def test_the_rest_is_left_to_the_interpreter():
    table = """
    loads("[" * 10**n + "]" * 10**n) == 1 if n < 2 or n == 6 else 0
    len(loads('{"a": 1, "b": %s}' % ("9" * 4**n)))
    loads("1.5", parse_float=str)
    loads('"\\t"', strict=False)
    loads("[1]".encode("utf-16-le" if n % 2 else "utf-32"))
    dumps({(1, 2): 3} if n else {1})
    dumps({"a": {n}, (): 1}, default=list, skipkeys=True)
    dumps({1: 1, "a": 2}, sort_keys=True)
    x = []; x.append(x); dumps(x)
    dumps([bytearray(n)])
    r = loads("{}"); r["t"] = TABLE; r["t"]["a"]["b"] = n; r["t"]["a"].pop("b")

    try: return loads("[1,]"[:n])
    except ValueError as error: return [str, repr, lambda e: e.args, lambda e: e.pos][n % 4](error)
    """
    check_exact(table, MODULE + "TABLE = {'a': {}}")


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("_default_decoder", json.JSONDecoder(parse_int=float)),
        ("_default_encoder", json.JSONEncoder(indent=1)),
    ],
)
def test_a_replaced_part_is_used(monkeypatch, name, part):
    def again(line):
        return json.dumps(json.loads(line))

    assert pymr.map(again, ["[1]"], engine="native") == ["[1]"]
    monkeypatch.setattr(json, name, part)
    assert pymr.map(again, ["[1]"]) == [again("[1]")]
    assert not pymr.explain(again, ["[1]"]).compiled


def test_many_fields_and_dirty_lines_stay_native_as_the_data_changes():
    def fields(line):
        try:
            r = json.loads(line)
        except json.JSONDecodeError:
            return None
        return r["a"], r["b"], r["c"], r["d"], r["e"], r["f"], r["g"], r["h"], r["i"], r["j"]

    for kind in (int, str):
        lines = [json.dumps(dict.fromkeys("abcdefghij", kind(n)))[: 9 * n] for n in range(99)]
        assert pymr.map(fields, lines, engine="native") == list(map(fields, lines))
        assert pymr.last_run().native == len(lines)


def test_ten_fields_of_any_type_do_not_multiply_the_paths():
    fields = [f"r['{key}']" for key in "abcdefghij"]
    row, named = ", ".join(fields), ", ".join(f"'{k}': {each}" for k, each in enumerate(fields))
    f = define(f"import json\ndef f(s):\n r = json.loads(s)\n return [{row}], {{{named}}}, ({row})")
    rng, values = random.Random(0), [1, 0.5, "x", None, True, [1], {"k": 2}]
    lines = [json.dumps({key: rng.choice(values) for key in "abcdefghij"}) for _ in range(200)]
    assert repr(pymr.map(f, lines, engine="native")) == repr(list(map(f, lines)))
    assert pymr.last_run().native == len(lines)


def test_the_greatest_of_many_fields_keeps_its_type():
    def greatest(line):
        r = json.loads(line)
        return max(r["a"], r["b"], r["c"], r["d"], r["e"], r["f"])

    rng = random.Random(0)
    rows = [{key: rng.choice([0, 1, 1.0, 0.5, True]) for key in "abcdef"} for _ in range(99)]
    lines = list(map(json.dumps, rows))
    assert repr(pymr.map(greatest, lines, engine="native")) == repr(list(map(greatest, lines)))
    assert pymr.last_run().native == len(lines)


def test_a_type_that_no_example_had_is_interpreted():
    def double(line):
        return json.loads(line)["a"] * 2

    lines = ['{"a": 1}'] * 5000
    lines[1:4] = '{"a": "x"}', '{"a": [1]}', '{"a": 99999999999999999999}'
    assert pymr.map(double, lines, engine="native") == list(map(double, lines))
    assert pymr.last_run().native == len(lines) - 3


def test_an_effect_on_a_path_that_no_example_took_is_seen_by_later_items():
    state = {"scale": 1}

    def scaled(line):
        value = json.loads(line)["a"]
        if isinstance(value, str):
            state["scale"] += 1
        return value * state["scale"]

    lines = ['{"a": 1}'] * 5000
    lines[1] = '{"a": "x"}'
    assert pymr.map(scaled, lines, engine="native") == [1, "xx", *[2] * 4998]


def test_mutated_documents_get_the_verdict_of_json():
    counts = fuzz_json.compare(seed=1, count=8000)
    assert counts["native"] > 0.9 * counts["checked"]


def test_a_type_that_no_sample_showed_is_compiled_for_once_it_is_met():
    prices = {str(i): i for i in range(100)}

    def f(line):
        record = json.loads(line)
        return prices[record["k"]] + (record["v"] or 0)

    def lines(rare):
        return [
            json.dumps({"k": str(i % 100), "v": rare if i % 997 == 5 else i}) for i in range(9000)
        ]

    pymr.map(f, lines(0), engine="native")
    assert pymr.map(f, lines(None), engine="native") == list(map(f, lines(None)))
    assert pymr.last_run().native >= 9000 - 1
