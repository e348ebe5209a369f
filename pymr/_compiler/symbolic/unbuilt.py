"""Finds the lists and dicts that bytecode builds only on the way to something else.

`(a, *rest)` goes by way of a list, and `f(**named)` and `lambda *, k=1: k` by way of a dict.
"""

import dis
import itertools
import sys
from typing import Any

from pymr._compiler.symbolic.heights import stack_heights

_MAPS = ("BUILD_MAP", "BUILD_CONST_KEY_MAP")
_KEYWORD_DEFAULTS, _ANNOTATIONS_AND_CLOSURE = 2, 12


def unbuilt_displays(raws: list[dis.Instruction], entries: list[Any]) -> set[int]:
    """The offsets that start them: each is the last to leave one at that height of the stack."""
    if not any(map(_may_end_a_display, raws)):
        return set()
    heights = stack_heights(raws, [(0, 0), *((e.target, e.depth + 1 + e.lasti) for e in entries)])
    lists: dict[int, int] = {}
    maps: dict[int, int] = {}
    found = set()
    for raw, following in itertools.pairwise(raws):
        if raw.offset not in heights:
            continue
        if raw.opname in _MAPS and _takes_keywords(following):
            found.add(raw.offset)
        elif raw.opname in _MAPS:
            maps[heights[following.offset]] = raw.offset
        elif raw.opname == "BUILD_LIST":
            lists[heights[following.offset]] = raw.offset
        elif _ends_a_list(raw):
            found.add(lists.pop(heights[raw.offset], -1))
        elif raw.opname == "DICT_MERGE":
            found.add(maps.pop(heights[following.offset], -1))
        elif _takes_keyword_defaults(raw):
            above = 1 + ((raw.arg or 0) & _ANNOTATIONS_AND_CLOSURE).bit_count()
            found.add(maps.pop(heights[raw.offset] - above, -1))
    return found


def has_keyword_slot(call: dis.Instruction) -> bool:
    return sys.version_info >= (3, 14) or bool((call.arg or 0) & 1)


def _may_end_a_display(raw: dis.Instruction) -> bool:
    return _ends_a_list(raw) or _takes_keywords(raw) or _takes_keyword_defaults(raw)


def _ends_a_list(raw: dis.Instruction) -> bool:
    return raw.opname == "LIST_TO_TUPLE" or raw.argrepr == "INTRINSIC_LIST_TO_TUPLE"


def _takes_keywords(raw: dis.Instruction) -> bool:
    return raw.opname == "DICT_MERGE" or (
        raw.opname == "CALL_FUNCTION_EX" and has_keyword_slot(raw)
    )


def _takes_keyword_defaults(raw: dis.Instruction) -> bool:
    is_for_a_function = raw.opname in ("MAKE_FUNCTION", "SET_FUNCTION_ATTRIBUTE")
    return is_for_a_function and bool((raw.arg or 0) & _KEYWORD_DEFAULTS)
