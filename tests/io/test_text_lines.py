import gzip
import os
import pickle
import random
import tracemalloc

import pytest

import pymr
from pymr._io import text_blocks

PIECES = ["a", "word ", "é", "€", "😀", "\n", "\n", "\r", "\r\n", "\0", "x" * 70, "ü" * 400]


def parts(line):
    return line, len(line), line[1:4], line[-1:], line[len(line) // 2 :] + "!"


def lines_by_open(path, **how):
    with open(path, **{"encoding": "utf-8-sig", **how}, newline=None) as file:
        return [line.removesuffix("\n") for line in file]


@pytest.mark.parametrize("size", [100, 5000, 1 << 22])
def test_kernels_read_the_lines_of_any_file(size, tmp_path, monkeypatch):
    monkeypatch.setattr(text_blocks, "BLOCK_BYTES", size)
    text = "\ufeff" + "".join(random.Random(size).choices(PIECES, k=min(size * 3, 20_000)))
    for data, how in [
        (text.encode(), {}),
        (text.encode("utf-16"), {"encoding": "utf-16"}),
        (text.encode() + b"\xff", {"errors": "surrogateescape"}),
    ]:
        (tmp_path / "a").write_bytes(data)
        (tmp_path / "a.gz").write_bytes(gzip.compress(data, 1))
        expected = list(map(parts, lines_by_open(tmp_path / "a", **how))) * 2
        source = pymr.lines([tmp_path / "a", tmp_path / "a.gz"], **how)
        assert pymr.map(parts, source, engine="native", workers=3) == expected
        assert pymr.last_run().native == len(expected)
        words = " ".join(line for line, *_ in expected).split()
        source = pymr.words(source.paths, **how)
        assert pymr.map(parts, source, engine="native") == list(map(parts, words))


def test_every_operation_runs_text_natively(tmp_path):
    items = [f"{i * i % 1009}é"[: i % 5] for i in range(3000)]
    (tmp_path / "a").write_text("\n".join(items), encoding="utf-8")
    is_long, tail, how = lambda s: len(s) > 3, lambda s: s[1:], {"engine": "native"}
    for xs in items, pymr.lines(tmp_path / "a"):
        for call, expected in [
            (lambda xs: pymr.filter(is_long, xs, **how), list(filter(is_long, items))),
            (lambda xs: list(pymr.imap(tail, xs, **how)), list(map(tail, items))),
            (lambda xs: pymr.sort(xs, key=tail, **how), sorted(items, key=tail)),
            (
                lambda xs: pymr.reduce("max", xs, map=tail, where=is_long, **how),
                max(map(tail, filter(is_long, items))),
            ),
        ]:
            assert call(xs) == expected
            assert pymr.last_run().native == len(items)


@pytest.mark.parametrize("bad", [b"\xc3", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xc0\x80"])
@pytest.mark.parametrize("ending", [b"", b"\nb\n"])
def test_a_fault_is_found_where_two_threads_meet(bad, ending, tmp_path):
    for before in range((1 << 18) - 6, (1 << 18) + 1):
        (tmp_path / "a").write_bytes(data := b"a\n" + b"x" * before + bad + ending)
        with pytest.raises(UnicodeDecodeError) as expected:
            data.decode()
        with pytest.raises(pymr.InputError, match=f"a:2: not valid .*{expected.value.reason}"):
            list(pymr.lines(tmp_path / "a"))


def test_lines_that_are_read_again_must_not_have_changed(tmp_path):
    (path := tmp_path / "a").write_bytes(b"one\r\ntwo\nthree\n")
    sent = pickle.dumps(pymr.lines(path).open([], [], 1).peek().columns[0][1:])
    assert list(pickle.loads(sent)) == ["two", "three"]
    for data in b"one\r\ntwo\n", b"one\r\nt\xffo\nthree\n", b"one\r\ntwo three\n":
        path.write_bytes(data)
        with pytest.raises(pymr.InputError, match="shrank or changed"):
            list(pickle.loads(sent))


def test_lines_are_not_read_again_from_a_file_that_took_their_place(tmp_path):
    (path := tmp_path / "a").write_text("old\nold\n")
    sent = pickle.dumps(pymr.lines(path).open([], [], 1).peek().columns[0])
    path.rename(tmp_path / "a.1")
    for _ in "missing", "replaced":
        with pytest.raises(pymr.InputError, match="shrank or changed"):
            list(pickle.loads(sent))
        path.write_text("new\nnew\n")


def test_a_file_is_not_kept_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(text_blocks, "BLOCK_BYTES", 1 << 16)
    (path := tmp_path / "a").write_text(("x" * 9999 + "\n") * 1000)
    is_short = lambda line: len(line) < 5  # noqa: E731
    pymr.filter(is_short, pymr.lines(path), engine="native", workers=2)
    tracemalloc.start()
    try:
        assert pymr.filter(is_short, pymr.lines(path), engine="native", workers=2) == []
        assert pymr.reduce("sum", pymr.lines(path), map=is_short, engine="native") == 0
        assert tracemalloc.get_traced_memory()[1] < os.path.getsize(path) / 4
    finally:
        tracemalloc.stop()
