"""The text benchmarks compare like with like, and notice a wrong answer."""

from functools import partial

import pytest

import pymr
from benchmarks.registry import Case
from benchmarks.strings import files, jobs, scripts, section


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "RESULTS", tmp_path)
    monkeypatch.setattr(scripts, "RESULTS", tmp_path)


def verses():
    lines = ["1:1 The cat, the CAT and the hat.", "1:2 Où est (the) cat?", "1:3 hat"]
    return files.kept("verses.txt", lambda: files.encoded(lines))


SMALL_FILES = {
    "traffic": partial(files.access_log, 300),
    "purchases": partial(files.purchases, 300),
    "kmers": verses,
}


@pytest.mark.parametrize("name", jobs.MAPPER_CASES)
def test_each_mapper_does_the_job_of_its_loop(name):
    case, path = jobs.MAPPER_CASES[name], SMALL_FILES.get(name, verses)()
    expected = case.contenders["loop"](path)
    assert len(expected) > 3
    assert case.agrees(case.contenders["pymr"](path), expected)


@pytest.mark.parametrize("wrong", [{"a": 1, "b": 3}, {"b": 2, "a": 1}, {"a": 1.0, "b": 2}])
def test_another_value_order_or_type_stops_the_run(wrong):
    contenders = {"loop": lambda: {"a": 1, "b": 2}, "pymr": lambda: pymr.Groups.from_dict(wrong)}
    with pytest.raises(SystemExit, match="pymr disagrees"):
        section.warm_times(Case("", "job", tuple, contenders, jobs.same_groups), (), quick=True)


def test_a_file_is_written_once_and_never_in_part(tmp_path):
    def interrupted():
        yield b"half"
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        files.kept("a.txt", interrupted)
    assert not list(tmp_path.iterdir())
    files.kept("a.txt", lambda: [b"whole"])
    files.kept("a.txt", lambda: [b"again"])
    assert (tmp_path / "a.txt").read_bytes() == b"whole"


def test_a_script_is_not_charged_for_the_memory_of_the_benchmark():
    ballast = b"x" * 100_000_000
    run = scripts.run("small", "held = b'x' * 30_000_000; print('/', 2)", [])
    assert 30_000_000 < run.peak_bytes < len(ballast)
    assert run.totals(times=10) == [("/", 20)]
