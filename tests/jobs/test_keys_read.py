import pytest

from pymr._jobs.keys_read import keys_read


def changed(row):
    row["n"] += 1


@pytest.mark.parametrize(
    ("f", "keys"),
    [
        (lambda row: row["a"] + row.get("b") + row.get("c", 0), {"a", "b", "c"}),
        (lambda row, k=1: [row["a"] for _ in range(k)], {"a"}),
        (lambda row, k=1: k + row["a"], {"a"}),
        (lambda row, k=1: row["a" * k], None),
        (lambda row, k=1: row.get("a" * k), None),
        (lambda row, k=1: (row, k), None),
        (lambda row: (lambda: row)(), None),
        (lambda row: max(row.get, "a"), None),
        (lambda row: locals(), None),
        (lambda *rows: rows[0]["a"], None),
        (changed, None),
    ],
)
def test_keys_are_known_only_if_the_row_has_no_other_use(f, keys):
    assert keys_read(f) == keys
