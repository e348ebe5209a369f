import gzip
import os
import pickle
import random
import re
import subprocess
import sys
import threading
from collections import Counter

import pytest

import pymr
from pymr._io import text_blocks, text_counts
from pymr._io.text_words import split_words

SPACES = [chr(code) for code in range(0x3100) if chr(code).isspace()]
LETTERS = [*"abAΣσ'.İà…‐\u200b\u3001\ufeff\0😀", "longer_than_eight_bytes", "\r\n"]


@pytest.fixture
def block_size(monkeypatch):
    return lambda size: monkeypatch.setattr(text_blocks, "BLOCK_BYTES", size)


@pytest.fixture
def write(tmp_path):
    def write(data, name="a.txt"):
        data = data.encode() if isinstance(data, str) else data
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return str(tmp_path / name)

    return write


def counted(paths, **how):
    return list(pymr.reduce_by_key("count", pymr.words(paths, **how)).items())


def lines_by_open(path, encoding="utf-8-sig", errors=None):
    with open(path, encoding=encoding, errors=errors) as file:
        return [line.removesuffix("\n") for line in file]


def assert_read_as_open_does(path, expected, **how):
    text = "\n".join(expected)
    assert list(pymr.lines(path, **how)) == pymr.map(str, pymr.lines(path, **how)) == expected
    for normalize, words in (False, text.split()), (True, split_words(text, True)):
        source = pymr.words(path, normalize, **how)
        assert list(source) == pymr.map(str, source) == words
        assert counted(path, normalize=normalize, **how) == list(Counter(words).items())
        assert pymr.reduce("count", source) == len(words)


@pytest.mark.parametrize(
    "text", ["voilà x\u00a0y\u3000z\x1cw", "\ufeffa\r\nb\r\rc\n\r\n\ufeffd\r", "", "\ufeff", "\n"]
)
def test_spaces_line_ends_and_a_bom_are_found_at_every_block_size(text, write, block_size):
    expected = lines_by_open(write(text))
    for size in range(1, len(text.encode()) + 2):
        block_size(size)
        for name in "a.txt", "a.gz":
            assert_read_as_open_does(write(text, name), expected)


@pytest.mark.parametrize("seed", range(20))
def test_random_text_is_split_as_python_splits_it(seed, write, block_size):
    rng = random.Random(seed)
    path = write("".join(rng.choices(SPACES + LETTERS * 3, k=rng.randrange(3000))))
    block_size(rng.choice([37, 200, 1 << 22]))
    assert_read_as_open_does(path, lines_by_open(path))


@pytest.mark.parametrize("name", ["a.txt", "a.gz"])
def test_many_distinct_words_keep_their_order(name, write):
    rng = random.Random(0)
    text = "".join(f"{rng.randrange(50_000)}{rng.choice(SPACES)}" for _ in range(100_000))
    assert counted([write(text, name)] * 2) == list(Counter(text.split() * 2).items())


@pytest.mark.parametrize(
    ("data", "encoding", "errors"),
    [
        ("é Ċ\r\nb\n".encode("utf-16"), "utf-16", None),
        (b"\xe9\xa0a\x85b\n", "latin-1", None),
        (b"\xef\xbb\xbfa b", "utf-8", None),
        *((b"a\xff b\r\xff\n\xe2", "utf-8", e) for e in ("replace", "ignore", "surrogateescape")),
    ],
)
def test_encoding_and_errors_mean_what_they_do_to_open(data, encoding, errors, write, block_size):
    path = write(data)
    for size in 1, 3, 100:
        block_size(size)
        expected = lines_by_open(path, encoding, errors)
        assert_read_as_open_does(path, expected, encoding=encoding, errors=errors)


@pytest.mark.parametrize("name", ["a.txt", "a.gz"])
@pytest.mark.parametrize("encoding", [None, "ascii"])
def test_undecodable_bytes_are_named_by_file_and_line(name, encoding, write, block_size):
    paths = [write("fine", "b.txt"), write(b"a\r\nb\rc \xff\nd\n", name)]
    for size in range(1, 13):
        block_size(size)
        message = f"^{re.escape(paths[1])}:3: not valid"
        with pytest.raises(pymr.InputError, match=message):
            counted(paths, encoding=encoding)
        seen = []
        with pytest.raises(pymr.InputError, match=message):
            seen.extend(pymr.imap(str, pymr.lines(paths, encoding)))
        assert seen == ["fine", "a", "b"]


def test_gzip_members_are_all_read_and_a_truncated_one_is_an_error(tmp_path):
    path = tmp_path / "a.gz"
    data = gzip.compress(b"a\nb") + gzip.compress(b"c\nd\n")
    path.write_bytes(data)
    assert list(pymr.lines(path)) == ["a", "bc", "d"]
    path.write_bytes(data[:-5])
    with pytest.raises(pymr.InputError, match=r"a\.gz:[34]: .*truncated"):
        counted(path)


def test_a_line_or_word_over_the_limit_is_refused(write):
    path = write("a\n")
    os.truncate(path, 1 << 32)
    with pytest.raises(pymr.InputError, match=r":2: a line .* 64 MiB"):
        list(pymr.lines(path))
    with pytest.raises(pymr.InputError, match=r":2: a word .* 64 MiB"):
        counted(path)


def test_a_file_that_shrinks_is_an_error(write, block_size):
    path = write("word\n" * 100_000)
    block_size(1000)
    piece = pymr.words(path).divided(2)[1]
    results = pymr.imap(len, pymr.lines(path))
    next(results)
    os.truncate(path, 500)
    with pytest.raises(pymr.InputError, match="shrank"):
        list(results)
    with pytest.raises(pymr.InputError, match="shrank"):
        pymr.reduce_by_key("count", piece)


def test_parts_counted_apart_add_up(write, block_size, monkeypatch):
    text = "one two\u3000three one " * 9
    block_size(5)
    monkeypatch.setattr("pymr._io.text._SHORTEST_PART", 1)
    parts = pickle.loads(pickle.dumps(pymr.words(write(text)).divided(7)))
    counts = [Counter(dict(pymr.reduce_by_key("count", part))) for part in parts]
    assert (len(parts), sum(counts, Counter())) == (7, Counter(text.split()))


def test_counts_that_are_handed_on_early_add_up(write, block_size, monkeypatch):
    text = " ".join(f"w{i * i % 101}" for i in range(3000))
    block_size(50)
    monkeypatch.setattr(text_counts, "_BYTES_AT_ONCE", 1000)
    monkeypatch.setattr(text_counts, "_BYTES_FOR_A_WORD", 1)
    assert counted(write(text)) == list(Counter(text.split()).items())
    assert pymr.last_run().items == pymr.reduce("count", pymr.words(write(text))) == 3000


@pytest.mark.parametrize("engine", ["auto", "threads", "fork", "processes"])
def test_an_exception_names_the_file_and_line(engine, write):
    paths = [write("1\n2\n", "b.gz"), write("3\n4\nx\n5\n")]
    for source in pymr.lines(paths), pymr.words(paths):
        with pytest.raises(ValueError, match="invalid literal") as caught:
            pymr.map_reduce(lambda x: [(0, int(x))], "sum", source, engine=engine)
        assert caught.value.__notes__[-1].endswith(f"index 4, from {paths[1]}:3")


def test_every_operation_takes_lines(write):
    items = ["b", "a", "", "a"]
    source = pymr.lines(write("\n".join(items)))
    assert pymr.filter(None, source) == ["b", "a", "a"]
    assert pymr.map(max, source, items) == items
    assert pymr.map(str, source, engine="fork", chunksize=3) == items
    assert pymr.reduce(("count", "max"), source) == (4, "b")
    assert pymr.reduce(lambda a, b: a + b, source) == "baa"
    assert pymr.reduce_by_key("count", source) == Counter(items)
    assert pymr.sort(source) == sorted(items)
    assert pymr.linear_search(source, "a").position == 1
    assert "str" in str(pymr.explain(lambda line: line + 1, source))
    with pytest.raises(TypeError, match="real numbers"):
        pymr.quantile(source, 0.5, tolerance=0.01)


def test_paths_are_checked_at_once(write, tmp_path):
    write("b", "b.txt"), write("a", "a.txt")
    assert list(pymr.lines([tmp_path / "*.txt", write("c", "[c].log")])) == ["a", "b", "c"]
    for path in tmp_path, tmp_path / "*.csv", tmp_path / "none":
        with pytest.raises(OSError, match=re.escape(str(path))):
            pymr.lines(path)


def test_an_open_file_is_not_taken_for_a_list_of_paths(write):
    with open(write("")) as file:
        for wrong in file, None:
            with pytest.raises(TypeError, match="paths must be a path"):
                pymr.words(wrong)


def test_pipes_and_standard_input_are_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=("a b a",), daemon=True).start()
    assert counted(pipe) == [("a", 2), ("b", 1)]
    code = "import pymr; print(dict(pymr.reduce_by_key('count', pymr.words('-'), progress=True)))"
    run = subprocess.run(
        [sys.executable, "-c", code], input=b"a a", capture_output=True, check=True
    )
    assert run.stdout == b"{'a': 2}\n"
    assert b"it/s" in run.stderr
