import pymr
from tests.support import is_prime


def test_a_numeric_function_compiles():
    explanation = pymr.explain(is_prime, range(10))
    assert explanation.compiled
    assert str(explanation).startswith("is_prime compiles to native code")


def test_the_reason_has_the_file_and_line_and_the_function_is_not_called():
    calls = []

    def logged(x):
        y = x + 1
        calls.append(y)

    explanation = pymr.explain(logged, [1])
    assert not explanation.compiled
    assert f"{__file__}:{logged.__code__.co_firstlineno + 2}" in explanation.reason
    assert calls == []


def test_an_iterator_is_not_advanced():
    items = iter([1, 2])
    assert pymr.explain(is_prime, items).compiled
    assert list(items) == [1, 2]
