"""What differs from one Python to the next."""

import sys
import sysconfig

import pytest

from tests.compiler.cases import check_exact, check_native
from tests.support import run_script


def test_a_generator_expression_takes_its_iterator_when_it_is_made():
    check_native(
        """
        sum(x for x in (range(n) if n % 2 else range(3)))
        list(x + n for x in [k for k in range(n)] or [7])
        sum(x for x in (y * n for y in range(max(z for z in (1, n)))))
        xs = [1, 2]; g = (x for x in xs); xs = [n]; list(g)
        """
    )
    check_exact(
        """
        g = (x for x in (n or [1])); 0
        d = {1: 2}; g = (k for k in d); d[n] = 3; list(g)
        """
    )


@pytest.mark.skipif(sys.version_info < (3, 15), reason="the syntax is new")
def test_unpacking_in_comprehensions():
    check_exact(
        """
        [*range(k) for k in range(n)], {*range(k) for k in range(n)}
        list(*(k, -k) for k in range(n)), {**{k: n, 0: k} for k in range(n)}
        """
    )


@pytest.mark.skipif(sys.version_info < (3, 15), reason="the syntax is new")
def test_a_lazy_import_is_followed(tmp_path):
    source = """
        import sys, pymr
        lazy import colorsys
        lazy from math import isqrt
        def f(x):
            return isqrt(x) + colorsys.rgb_to_hsv(x, 1, 2)[0]
        for how in ({"checkpoint": sys.argv[1]}, {"checkpoint": sys.argv[1]}, {"engine": "native"}):
            assert pymr.map(f, range(3, 99), **how) == list(map(f, range(3, 99)))
        print(pymr.last_run().native)
    """
    assert run_script(source, tmp_path / "job.db", PYTHONWARNINGS="error") == "96"


def test_an_unknown_python_compiles_nothing_and_says_so_once():
    source = """
        import time, warnings, pymr
        from pymr._base import versions
        from pymr._plan import planner
        versions.IS_KNOWN_VERSION = False
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            assert pymr.map(abs, [-1], workers=1) == [1] and not caught
            planner.LONG_JOB_SECONDS = 0
            for _ in range(2):
                assert pymr.map(lambda x: x + 1, range(10**6), workers=1) == [*range(1, 10**6 + 1)]
                assert not pymr.last_run().native
        (warning,) = caught
        print(warning.category.__name__, warning.message)
    """
    assert run_script(source).startswith("PerformanceWarning this release of pymr compiles nothing")


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="it has a GIL")
def test_the_gil_stays_off_and_other_threads_may_change_what_is_read():
    source = """
        import sys, threading, pymr
        table, items = {"a": [1.5]}, [[float(i), "x" * i] for i in range(500)]
        is_over = threading.Event()
        def change():
            while not is_over.is_set():
                for i in range(500):
                    items[i][1] = "x" * i
                    items[i] = [float(i), "x" * i]
                    table["a"] = [i * 0 + 1.5]
        threading.Thread(target=change, daemon=True).start()
        for _ in range(300):
            found = pymr.map(lambda r: r[0] + len(r[1]) + table["a"][0], items, engine="native")
            assert found == [2 * i + 1.5 for i in range(500)]
        is_over.set()
        print(sys._is_gil_enabled())
    """
    assert run_script(source) == "False"
