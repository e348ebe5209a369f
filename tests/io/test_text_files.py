import _thread
import bz2
import gzip
import lzma
import os
import random
import re
import subprocess
import sys
import threading
import time
from collections import Counter

import pytest

import pymr
from pymr._io import text_ahead, text_blocks

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CHECKED = {zstd.CompressionParameter.checksum_flag: 1}
FORMATS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: zstd.compress(data, options=CHECKED),
}
every_format = pytest.mark.parametrize("suffix", FORMATS)


@pytest.fixture
def write(tmp_path):
    def write(name, data):
        (tmp_path / name).write_bytes(data)
        return str(tmp_path / name)

    return write


def counted(paths):
    return list(pymr.reduce_by_key("count", pymr.words(paths), workers=2).items())


@every_format
@pytest.mark.parametrize("name", ["a.{}", "a.txt", "A.GZ"])
def test_every_stream_is_read_under_any_name(suffix, name, write, monkeypatch):
    streams = [b"\xef\xbb\xbfk,v\r", b"\nf\xc3", b"", b"\xa9,1\nf\xc3\xa9,1\n"]
    path = write(name.format(suffix), b"".join(map(FORMATS[suffix], streams)))
    for size in 1, 2, 5, 1 << 22:
        monkeypatch.setattr(text_blocks, "BLOCK_BYTES", size)
        assert pymr.map(str, pymr.lines(path)) == list(pymr.words(path)) == ["k,v", "fé,1", "fé,1"]
        assert counted(path) == [("k,v", 1), ("fé,1", 2)]
    assert list(pymr.table(path)) == [{"k": "fé", "v": 1}] * 2
    assert len(pymr.lines(path).divided(4)) == 1


@every_format
@pytest.mark.parametrize("rows", [3, 60_000])
def test_truncation_names_the_line_where_the_text_ends(suffix, rows, write):
    pack = FORMATS[suffix]
    path = write(f"a.{suffix}", pack(b"k,v\n" + b"ab,1\n" * rows) + pack(b"c,2\n")[:9])
    # The last byte before a fault may be lost with it.
    message = rf"^{re.escape(path)}:({rows + 1}|{rows + 2}): .*truncated"
    for read in counted, lambda p: counted([p, p]), lambda p: list(pymr.table(p)):
        with pytest.raises(pymr.InputError, match=message):
            read(path)


@every_format
def test_no_damaged_byte_or_cut_changes_the_text_in_silence(suffix, write):
    first, second = FORMATS[suffix](b"a\nb\n"), FORMATS[suffix](b"c\nd\n")
    data = first + second
    cuts = [data[:at] for at in range(1, len(data)) if at != len(first)]
    flips = [data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :] for at in range(len(data))]
    for damaged in cuts + flips:
        try:
            lines = list(pymr.lines(path := write(f"a.{suffix}", damaged)))
        except pymr.InputError as error:
            assert re.match(rf"{re.escape(path)}:\d: ", str(error))
        else:
            assert (lines, len(damaged)) == (list("abcd"), len(data)), damaged


@every_format
def test_compressed_pipes_and_standard_input_are_read(suffix, tmp_path):
    data = FORMATS[suffix](b"a b a")
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=(data,), daemon=True).start()
    assert counted(pipe) == [("a", 2), ("b", 1)]
    code = "import pymr; print(*pymr.words('-'))"
    assert subprocess.check_output([sys.executable, "-c", code], input=data) == b"a b a\n"


@every_format
def test_one_file_starts_no_thread_or_program(suffix, write, monkeypatch):
    path = write(f"a.{suffix}", FORMATS[suffix](b"a\n"))
    for module, name in (subprocess, "Popen"), (threading, "Thread"), (_thread, "start_new_thread"):
        monkeypatch.setattr(module, name, None)
    assert list(pymr.lines(path)) == ["a"]


def test_reading_plain_text_loads_no_decompressor():
    code = "import pymr, sys; list(pymr.lines(pymr.__file__)); assert 'xopen' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("size", [50, 1000, 1 << 22])
@pytest.mark.parametrize("workers", [1, 2, 5])
def test_files_read_at_once_keep_their_order(size, workers, write, monkeypatch):
    monkeypatch.setattr(text_blocks, "BLOCK_BYTES", size)
    monkeypatch.setattr(text_ahead, "_ROUND_SECONDS", 0.001)
    rng = random.Random(size)
    files = [[f"é{rng.randrange(3000)}" for _ in range(n)] for n in [900, 0, 3, 2000, 40] * 3]
    packs = [*FORMATS.values(), *FORMATS.values(), bytes, *FORMATS.values(), bytes, bytes]
    paths = [write(str(i), packs[i]("\n".join(file).encode())) for i, file in enumerate(files)]
    words, source = sum(files, []), pymr.words(paths)
    counts = pymr.reduce_by_key("count", source, workers=workers)
    assert list(counts.items()) == list(Counter(words).items())
    assert pymr.reduce("count", source, workers=workers) == len(words)
    assert pymr.map(str, pymr.lines(paths), workers=workers) == words


def test_the_first_fault_follows_the_lines_before_it(write):
    texts = [b"a\n", b"b\n\xff\n", b"\xff"]
    paths = [write(f"{i}.gz", gzip.compress(text)) for i, text in enumerate(texts)]
    seen = []
    with pytest.raises(pymr.InputError, match=r"1\.gz:2: not valid"):
        seen.extend(pymr.imap(str, pymr.lines(paths), workers=2))
    assert seen == ["a", "b"]
    with pytest.raises(pymr.InputError, match=r"1\.gz:2: not valid"):
        counted(paths)


def test_files_are_read_at_once_and_a_bounded_way_ahead():
    both, reads = threading.Barrier(2, timeout=30), Counter()

    def endless(number):
        if number < 2:
            both.wait()
        while True:
            reads[number] += 1
            yield number

    items = text_ahead.chained(map(endless, range(100)), 2)
    assert [next(items) for _ in range(50)] == [0] * 50
    assert len(reads) <= 4 and reads.total() < 70


def test_a_fault_does_not_wait_for_a_later_file():
    def failing():
        yield time.sleep(0.01)
        raise KeyError

    def endless():
        while True:
            yield None

    with pytest.raises(KeyError):
        list(text_ahead.chained([failing(), endless()], 2))
