"""Loops whose counters the lanes share, with each way for the lanes to part company."""

import pytest

from pymr._compiler.backend import jit, lanes, skipping
from tests.compiler.oracle import check_against_interpreter, check_program

SOURCE = """
TABLE, LIMIT = [3, 1, 4, 1, 5, 9, 2, 6], 7

def f(x):
    total = i = j = 0
{}
    return total, i, j
"""
BODIES = {
    "nested": """
    for i in range(0, 256, 51):
        for j in range(i, 200, 70):
            if (x - i) ** 2 + 3 * (x - j) ** 2 < total + 999:
                total = i << 8 | j""",
    "left_early": """
    for i in range(9):
        for j in range(5):
            total += i * j
        if total > x:
            break""",
    "left_from_the_inside": """
    for i in range(4):
        for j in range(6):
            if i * j == x % 16:
                return -1, i, j
            total += j""",
    "two_ways_round": """
    while i < 12:
        if (x + i) % 3:
            i += 1
            continue
        total += i
        i += 2""",
    "counter_read_after_a_continue": """
    for i in range(LIMIT):
        if x >> i & 1:
            continue
        total = total * 3 + i""",
    "two_starts": """
    if x % 2:
        i = 3
    while i < 8:
        total += TABLE[i]
        i += 1""",
    "some_lanes_only": """
    if x % 37 == 0:
        for i in range(8):
            total += TABLE[TABLE[i] % 8] * x""",
    "inside_a_ragged_loop": """
    for i in range(x % 5):
        j = 0
        while True:
            last = total + x * j
            j += 1
            if j == 3:
                break
            total += i
        total += last""",
    "round_a_ragged_loop": """
    for i in range(4):
        j = 0
        while j * i < x % 7 and j < 9:
            j += 1
        total += j""",
    "swapped_counters": """
    j = 1
    while i < 100:
        i, j = j, i + j
        total ^= x * i""",
    "lanes_bail_out": """
    for i in range(8):
        total = total * (x % 4 * 200) + 99 // (x - i)""",
}


@pytest.fixture(params=["lockstep", "refill", "skipping"])
def form(request, monkeypatch):
    monkeypatch.setenv("PYMR_FORM", request.param)


@pytest.mark.parametrize("body", BODIES.values(), ids=list(BODIES))
def test_lanes_match_the_interpreter(form, body):
    assert check_against_interpreter(SOURCE.format(body), [(x,) for x in range(200)]) > 90


@pytest.mark.parametrize("width", [2, 8])
def test_masks_of_bits_match_the_interpreter(form, width, monkeypatch):
    """As on NEON and AVX-512. LLVM can lower those vectors for any machine."""
    other = jit.host()._replace(lanes=width, converts_words=True)
    for module in (lanes, skipping):
        monkeypatch.setattr(module, "host", lambda: other)
    for name in ("left_early", "inside_a_ragged_loop"):
        check_against_interpreter(SOURCE.format(BODIES[name]), [(x,) for x in range(200)])
    check_program(200, 100)
