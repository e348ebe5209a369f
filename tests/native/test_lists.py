import struct

import numpy as np
import pytest

from pymr._native import _lists


def test_unbox_tags_every_item_that_is_not_exactly_of_the_kind():
    values, tags = np.empty(5, np.int64), np.zeros(5, np.uint8)
    _lists.unbox(["skipped", -(2**63), True, 2**63, 1.0, 7], 1, "i", values, tags)
    assert (values.tolist(), tags.tolist()) == ([-(2**63), 0, 0, 0, 7], [0, 255, 255, 255, 0])


def test_unbox_refuses_a_list_that_is_too_short():
    with pytest.raises(IndexError):
        _lists.unbox([1], 0, "i", np.empty(2, np.int64), np.zeros(2, np.uint8))


def test_box_follows_each_tags_layout():
    words = struct.pack("qdddqq", 7, 0.5, 1.0, 2.0, 0, 0)
    layouts = (b"t\x03ik\x00f", b"c")
    boxed = _lists.box(words, 16, bytes([1, 2, 255]), layouts, ("x",))
    assert boxed == [(7, "x", 0.5), 1 + 2j, None]


def test_drain_passes_on_stop_iteration_and_keeps_earlier_results():
    results = []
    calls = map(lambda s: next(iter(s)), ["a", "", "c"])
    done, has_ended, error = _lists.drain(calls, results, 3, 1.0)
    assert (results, done, has_ended, type(error)) == (["a"], 1, False, StopIteration)
