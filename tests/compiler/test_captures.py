"""A kernel must never outlive what it was built from."""

import gc
import types
import weakref

import pytest

import pymr
from tests.compiler.oracle import define
from tests.support import typed


def compiled(f):
    return typed(pymr.map(f, range(1, 5), engine="native"))


def looped(f):
    return typed(map(f, range(1, 5)))


VALUES = [2, 3, 4, 4.0, 0.0, -0.0, True, 1, 2**40, 2]


def test_a_changed_global_is_seen():
    f = define("def f(x): return x * SCALE")
    for f.__globals__["SCALE"] in VALUES:
        assert compiled(f) == looped(f)


def test_each_closure_has_its_own_values():
    for scale in VALUES:
        assert compiled(lambda x: x * scale) == looped(lambda x: x * scale)


def test_a_changed_default_is_seen():
    def f(x, scale=1, *, offset=0):
        return x * scale + offset

    for value in VALUES:
        f.__defaults__, f.__kwdefaults__ = (value,), {"offset": -value}
        assert compiled(f) == looped(f)


def test_a_changed_module_attribute_is_seen():
    settings = types.ModuleType("settings")
    for settings.scale in VALUES:
        assert compiled(lambda x: x * settings.scale) == looped(lambda x: x * settings.scale)


def test_a_replaced_helper_or_built_in_is_seen():
    f = define("def f(x): return abs(x)")
    assert compiled(f) == looped(f)
    for f.__globals__["abs"] in (lambda x: -x, lambda x: x / 2, float):
        assert compiled(f) == looped(f)


def test_a_deleted_global_is_a_name_error():
    f = define("K = 1\ndef f(x): return x and K")
    compiled(f)
    del f.__globals__["K"]
    with pytest.raises(NameError):
        compiled(f)


def test_a_captured_object_is_returned_itself_and_not_kept_alive():
    class Marker:
        pass

    def mapped(marker):
        return pymr.map(lambda x: marker if x else x, [1], engine="native")[0]

    for _ in range(2):
        marker = Marker()
        assert mapped(marker) is marker
    reference = weakref.ref(marker)
    del marker
    gc.collect()
    assert reference() is None
