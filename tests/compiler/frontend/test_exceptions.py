"""Handlers."""

from tests.compiler.cases import check_exact, check_native


def test_handlers():
    check_native("""
        log = []
        try:
            log.append(checked(n))
        except Refused as error:
            log.append(error.args[0])
        except (KeyError, Stuck) as error:
            log.append(-error.code)
        else:
            log.append(10)
        finally:
            log.append(20)
        return log

        found = []
        for k in range(n):
            try:
                found += [[1, 2][k] // k, {1: 2}[k], next(iter(found))]
            except LookupError:
                continue
            except (ArithmeticError, StopIteration):
                found.append(None)
        return found

        try:
            try:
                assert n % 2, f"{n} is even"
                raise Refused from None
            except AssertionError:
                raise
        except Exception as error:
            return isinstance(error, ValueError)

        try:
            return [10 // (k - 3) for k in range(n)], min(numbers(n))
        except (ZeroDivisionError, ValueError):
            return n
    """)


def test_a_result_that_is_never_reached_needs_no_room():
    check_native("((1, 2)[5], n, n) if n > 100 else None")
    check_native("""
        def down(k):
            if k > 100:
                return (1, 2)[5], k
            if k:
                return down(k - 1)
        return down(n)
    """)


def test_faulty_handlers():
    check_exact("""
        try:
            return 1 // n
        except int:
            return 1
        except ZeroDivisionError:
            return 2

        try:
            return list(next(iter(numbers(k))) for k in range(n))
        except StopIteration:
            return None
    """)


def test_the_arguments_of_an_exception():
    module = """
        class Bad(Exception):
            def __init__(self, n, is_told=False):
                if is_told:
                    super().__init__("bad", [n])

        class Worded(Exception):
            def __init__(self, n):
                super().__init__(f"{n:>3}")

        SMALL = {1: 2}
    """
    catch = "try:\n    {}\nexcept Exception as e:\n    return e.args"
    lines = "raise Bad(n, n > 3)", "{(1, 2): 0}[n, 2]", "SMALL[n]", "{1: 2}.pop(n)"
    check_native("\n\n".join(map(catch.format, lines)), module)
    check_exact(catch.format("raise Worded(n)"), module)
