import polars as pl
import pytest

import pymr
from tests.reducing.test_same_bits import DRAWS, NAMES, by_key, check, rows, write_table


@pytest.mark.parametrize("draw", DRAWS)
def test_every_reducer_gives_the_loops_bits(client, tmp_path, draw):
    keys, values = rows(draw, 0.2)
    table = write_table(tmp_path / "t.csv", keys, values)
    check(pymr, lambda: table["k"], lambda: table["v"], (keys, values), engine=client)
    check(pymr, lambda: pl.Series(keys), lambda: pl.Series(values), (keys, values), engine=client)
    keys, values = rows(draw)
    check(pymr, lambda: iter(keys), lambda: iter(values), (keys, values), engine=client)
    pairs = list(zip(keys, values, strict=True))
    groups = pymr.map_reduce(lambda pair: [pair], NAMES, pairs, engine=client)
    assert repr(list(groups.items())) == by_key(keys, values)


def test_a_piece_of_floats_does_not_make_floats_of_another_pieces_ints(client):
    groups = pymr.reduce_by_key(
        "sum", [0] * 4 + [1] * 4, [1] * 4 + [0.5] * 4, engine=client, chunksize=4
    )
    assert repr(groups) == "Groups({0: 4, 1: 2.0})"
