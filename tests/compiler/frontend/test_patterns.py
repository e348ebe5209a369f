"""`match`."""

from tests.compiler.cases import check_native


def test_patterns():
    check_native("""
        match numbers(n):
            case []:
                return None
            case [only]:
                return only
            case [_, 5 | 6 as second, *rest] if second > 5:
                return rest
            case [*_, last]:
                return -last

        match [{"op": "add", "by": n}, {"op": "neg"}, {}][n % 3]:
            case {"op": "add", **rest}:
                return rest
            case {"op": name}:
                return name

        match [Vec(n, 0), Point(1, n), Agent(n), n, 0.5, "a", None, (n, 1)][n]:
            case Vec(x, y=0) | Point(_, x) | Agent(energy=x) | int(x) | (x, 1):
                return x
            case float() | "a":
                return 0
            case None:
                return -1
    """)
