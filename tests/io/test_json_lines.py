import gzip
import io
import json
import random
import sys

import pytest

import pymr
from pymr._io import text_blocks
from pymr._io.tables import json_lines


@pytest.fixture(autouse=True, params=[40, 1 << 22])
def block_bytes(request, monkeypatch):
    monkeypatch.setattr(text_blocks, "BLOCK_BYTES", request.param)


@pytest.fixture
def write(tmp_path):
    def write(text, name="t.jsonl"):
        path = tmp_path / name
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return write


def loaded(lines):
    records = [json.loads(line) for line in lines]
    names = dict.fromkeys(name for record in records for name in record)
    return [{name: record.get(name) for name in names} for record in records]


VALUES = [
    *("null", "true", "7", "-0", "1.5", "1e22", "1e999", "NaN", "-Infinity"),
    *map(str, [2**53 + 1, -(2**63), 2**64 + 1, 10**40]),
    *('"7"', '""', '"NA"', '" é "', r'"\ud83d\ude00\u0000"', r'"\ud800"', r'"\udc00"'),
    *("[]", "{}", '[1, "a", 2.5]', '{"x": {"y": "}"}}', "[[[[[[[[1]]]]]]]]"),
]


@pytest.mark.parametrize("early", ["null", "true", "1", "0.5", str(2**53 + 1), '"a"', '{"z": 1}'])
def test_a_late_value_of_any_type_is_read_as_json_reads_it(write, early):
    for late in VALUES:
        lines = [f'{{"v": {early}, "n": 1}}'] * 3 + [f'{{"v": {late}, "n": 2}}']
        table, expected = pymr.table(write("\n".join(lines))), loaded(lines)
        values = [row["v"] for row in expected]
        if {type(value) for value in values} == {int, float} and max(map(abs, values)) != 2**53 + 1:
            assert list(table["v"]) == pytest.approx(values, rel=0, abs=0, nan_ok=True)
        else:
            assert repr(list(table)) == repr(expected)
        assert list(table["n"]) == [1, 1, 1, 2]


@pytest.mark.parametrize(
    "late",
    [
        '{"a": 1, "new": 2}',
        '{"b": "y", "a": 3}',
        '{"a": 1, "a": 2}',
        r'{"a": 1, "\u0061": 2}',
        "{}",
    ],
)
def test_late_reordered_and_repeated_fields_are_read(write, late):
    lines = ['{"a": 1, "b": "x"}'] * 70 + [late]
    assert list(pymr.table(write("\n".join(lines)))) == loaded(lines)


def test_any_name_is_a_column(write):
    lines = [json.dumps({"": 1, "*": 2, "^a.*$": 3, "é": 4, 'q"\\': 5, "a b#": 6})] * 2
    table = pymr.table(write("\n".join(lines)))
    assert [list(table[name]) for name in table.columns] == [[n, n] for n in range(1, 7)]


def test_floats_keep_every_bit(write):
    draw = random.Random(1)
    texts = [
        f"{draw.uniform(-9, 9):.{draw.randint(1, 20)}f}e{draw.randint(-99, 99)}" for _ in range(300)
    ]
    table = pymr.table(write("".join(f'{{"v":{text}}}\n' for text in texts)))
    assert list(table["v"]) == list(map(float, texts))


def test_ordinary_lines_are_left_to_polars(write, monkeypatch):
    lines = [json.dumps({"k": "é\n", "v": n / 2, "tags": [{"a": n}]}) for n in range(9)]
    table = pymr.table(write("\n".join(lines)))
    monkeypatch.setattr(json_lines, "_record", None)
    assert pymr.reduce_by_key("sum", table["k"], table["v"]) == {"é\n": 18}


def test_keys_of_different_types_stay_apart(write):
    table = pymr.table(write('{"k":1}\n{"k":"1"}\n{"k":"01"}\n{"k":null}\n' * 3))
    assert pymr.reduce_by_key("count", table["k"]) == {1: 3, "1": 3, "01": 3, None: 3}


TEXT = '{"k": "é", "v": 1}\n{"k": "b", "v": 2}\n'
ROWS = loaded(TEXT.splitlines())


@pytest.mark.parametrize(
    ("data", "name", "encoding"),
    [
        ("\ufeff" + TEXT.replace("\n", "\r\n"), "t.ndjson", None),
        (TEXT.replace("\n", "\r"), "t.jsonl", None),
        (TEXT.replace("\n", "\n\ufeff"), "t.jsonl", None),
        ("\n" + TEXT.replace("\n", "\n \t\n\n"), "T.JSONL", None),
        (TEXT.strip(), "t.json", None),
        (TEXT, "t.log", None),
        (gzip.compress(TEXT.encode()), "t.jsonl.gz", None),
        (gzip.compress(TEXT.encode()), "t.gz", None),
        (TEXT.encode("utf-16"), "t.txt", "utf-16"),
        (TEXT.encode("cp1252"), "t.jsonl", "cp1252"),
    ],
)
def test_the_ways_of_saving_a_file_give_the_same_rows(write, data, name, encoding):
    assert list(pymr.table(write(data, name), encoding=encoding)) == ROWS


def test_standard_input_is_known_by_its_start(monkeypatch):
    piped = io.BufferedReader(io.BytesIO(TEXT.encode()))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(piped))
    assert list(pymr.table("-")) == ROWS


def test_a_header_in_brackets_is_not_json(write):
    assert pymr.table(write("[id],{name}\n1,a\n", "t.csv")).columns == ["[id]", "{name}"]


def test_several_files_have_the_fields_of_them_all(write):
    table = pymr.table([write('{"a": 1}', "1.jsonl"), write("", "2.jsonl"), write('{"b": 2}')])
    assert list(table) == [{"a": 1, "b": None}, {"a": None, "b": 2}]


@pytest.mark.parametrize(
    "bad",
    [
        *('{"a": 1', '{"a": 1,}', '{"a": 1 "b": [2]}', '{"a": 01}', '{"a": 1}{"a": 2}'),
        *('{"a": 1, "b": [1 2]}', '{"a": 1, "b": [1}}', "[1]", "null", "a,b", r'{"\ud800": 1}'),
        pytest.param("[" * 100_000, id="deep"),
    ],
)
def test_a_malformed_line_is_named(write, bad):
    path = write('{"a": 1, "b": [1]}\n\n' * 70 + bad + '\n{"a": 1}\n')
    with pytest.raises(pymr.InputError, match=r"t\.jsonl:141: "):
        list(pymr.table(path)["a"])


@pytest.mark.parametrize("name", ["t.json", "t.txt"])
@pytest.mark.parametrize(("value", "indent"), [(ROWS, None), (ROWS, 2), (ROWS[0], 2), ([1, 2], 2)])
def test_other_json_is_refused_with_a_way_out(write, name, value, indent):
    with pytest.raises(pymr.InputError, match=r":1: .*one JSON object on each line: `jq"):
        pymr.table(write(json.dumps(value, indent=indent), name))


def test_text_in_a_summed_field_is_named_by_its_line(write):
    table = pymr.table(write('\n{"v": "1"}\n\n{"v": "many"}\n'))
    with pytest.raises(pymr.InputError, match=r"t\.jsonl:4: 'many'"):
        pymr.reduce("sum", table["v"])


def test_a_file_may_grow_but_not_change_its_fields(write):
    table = pymr.table(write(TEXT))
    write(TEXT * 2)
    assert list(table) == ROWS * 2
    write(TEXT + '{"v": 0.5}')
    with pytest.raises(pymr.InputError, match="changed"):
        list(table)
