import itertools
import os.path

import pymr
from tests.compiler.cases import check_exact, check_native


def test_every_short_path_is_taken_apart_as_by_the_interpreter():
    def f(name):
        head, tail = os.path.split(name)
        return os.path.normpath(name), os.path.splitext(tail), os.path.join(head, "é", tail)

    names = ["".join(each) for n in range(1, 8) for each in itertools.product("/.a", repeat=n)]
    assert pymr.map(f, names, engine="native") == list(map(f, names))
    assert pymr.last_run().native == len(names)


def test_hash():
    check_native("""
        hash("é" * n), hash(b"a" * n), hash(n - 2), hash(n / 3), hash((n, "a" * n, None))
    """)
    check_exact("""
        hash((n, [n]))
        hash((n, frozenset([n, "a"])))
    """)
