import ctypes

import pymr
from tests.support import collatz_steps, is_prime


def test_a_numeric_function_compiles():
    explanation = pymr.explain(is_prime, range(10))
    assert explanation.compiled
    assert str(explanation).startswith("is_prime compiles to native code")


def test_the_reason_has_the_file_and_line_and_the_function_is_not_called():
    calls = []

    def logged(x):
        y = x + 1
        calls.insert(0, y)

    explanation = pymr.explain(logged, [1])
    assert not explanation.compiled
    assert f"{__file__}:{logged.__code__.co_firstlineno + 2}" in explanation.reason
    assert calls == []


def test_a_generator_function_is_explained_as_a_mapper():
    def digits(n):
        yield n % 10, n

    assert pymr.explain(digits, range(10)).compiled


def test_an_iterator_is_not_advanced():
    items = iter([1, 2])
    assert pymr.explain(is_prime, items).compiled
    assert list(items) == [1, 2]


def test_a_function_that_no_item_finishes_does_not_compile():
    def wide(x):
        return (x + 2**40) ** 3

    def logged(x):
        if x >= 0:
            input(x)
        return x

    explanation = pymr.explain(wide, range(10))
    assert not explanation.compiled and "64 bits" in explanation.reason
    explanation = pymr.explain(logged, range(10))
    assert not explanation.compiled and "input(x)" in explanation.reason
    assert pymr.explain(logged, range(-10, 10)).compiled


def test_an_item_that_is_still_running_is_not_called_finished():
    explanation = pymr.explain(collatz_steps, [0])
    assert explanation.compiled and "no sampled item finished" in explanation.reason


def test_a_c_function_is_not_run():
    calls = []
    function = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double, ctypes.c_double)(
        lambda x, y: calls.append(x) or 0.0
    )
    assert pymr.explain(function, [1.0], [2.0]).compiled
    assert calls == []


def test_last_run_says_why_items_were_interpreted():
    for xs, reason in ([1, 0], "they raise"), ([1, 1, None], "type"), ([1, 2**62], "64 bits"):
        pymr.map(lambda x: x * x // x + x * x, xs, engine="native", on_error="return")
        assert reason in pymr.last_run().reason
