"""Finds the lists and dicts that bytecode builds only on the way to something else.

`(a, *rest)` goes by way of a list, and `f(**named)` and `lambda *, k=1: k` by way of a dict.
"""

import dis
import itertools
import sys
from typing import Any

_MAPS = ("BUILD_MAP", "BUILD_CONST_KEY_MAP")
_NEVER_GO_ON = frozenset(
    {
        *("JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT"),
        *("RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE"),
    }
)
_KEYWORD_DEFAULTS, _ANNOTATIONS_AND_CLOSURE = 2, 12


def unbuilt_displays(raws: list[dis.Instruction], entries: list[Any]) -> set[int]:
    """The offsets that start them: each is the last to leave one at that height of the stack."""
    if not any(map(_may_end_a_display, raws)):
        return set()
    heights = _stack_heights(raws, entries)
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


def _stack_heights(raws: list[dis.Instruction], entries: list[Any]) -> dict[int, int]:
    """Before each instruction that can be reached."""
    index_at = {raw.offset: index for index, raw in enumerate(raws)}
    heights: dict[int, int] = {}
    wanted = [(0, 0), *((e.target, e.depth + 1 + e.lasti) for e in entries)]
    while wanted:
        offset, height = wanted.pop()
        for raw in itertools.islice(raws, index_at[offset], None):
            if raw.offset in heights:
                break
            heights[raw.offset] = height
            if raw.opcode in dis.hasjrel:
                effect = dis.stack_effect(raw.opcode, raw.arg, jump=True)
                wanted.append((raw.argval, height + effect))
            if raw.opname in _NEVER_GO_ON:
                break
            # The value that is first sent to a generator is not counted by every version.
            starts = raw.opname == "RETURN_GENERATOR"
            height += 1 if starts else dis.stack_effect(raw.opcode, raw.arg, jump=False)
    return heights
