"""The progress bar."""

import pytest

import pymr
from pymr._driver.progress import bar
from tests.support import run_script


def last_line(capsys):
    return capsys.readouterr().err.split("\r")[-1]


def test_a_bar_that_is_not_shown_prints_and_imports_nothing():
    script = """
        import sys
        from pymr._driver.progress import bar
        sys.stderr = sys.stdout
        with bar(False, None) as hidden:
            hidden.total = 5
            hidden.advance(5)
        print("tqdm" in sys.modules)
    """
    assert run_script(script) == "False"


def test_a_total_may_come_late_and_be_overtaken(capsys):
    with bar(True, None) as shown:
        shown.advance(3)
        shown.total = 5
        shown.advance(4)
    assert "7/7" in last_line(capsys)


@pytest.mark.parametrize("engine", ["auto", "threads"])
def test_a_text_file_has_a_percentage(tmp_path, capsys, engine):
    (tmp_path / "a.txt").write_text("a longer line\n" * 100_000 + "short\n" * 200_000)
    pymr.map(len, pymr.lines(tmp_path / "a.txt"), progress=True, engine=engine)
    assert "100%" in (line := last_line(capsys)) and "300000/300000" in line


def test_a_generator_has_only_a_count(capsys):
    assert len(list(pymr.imap(str, (x for x in range(50)), progress=True))) == 50
    assert last_line(capsys).startswith("50it")
