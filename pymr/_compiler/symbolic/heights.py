"""The height of the stack before each instruction."""

import dis
import itertools
from collections.abc import Callable, Iterable

_NEVER_GO_ON = frozenset(
    {
        *("JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT"),
        *("RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE"),
    }
)


def stack_heights(
    raws: list[dis.Instruction],
    starts: Iterable[tuple[int, int]],
    is_last: Callable[[dis.Instruction, int], bool] = lambda raw, height: False,
) -> dict[int, int]:
    """By offset, for those that can be reached from `starts`, each an offset and a height."""
    index_at = {raw.offset: index for index, raw in enumerate(raws)}
    heights: dict[int, int] = {}
    wanted = list(starts)
    while wanted:
        offset, height = wanted.pop()
        for raw in itertools.islice(raws, index_at[offset], None):
            if raw.offset in heights:
                break
            heights[raw.offset] = height
            if raw.opcode in dis.hasjrel:
                effect = dis.stack_effect(raw.opcode, raw.arg, jump=True)
                wanted.append((raw.argval, height + effect))
            if raw.opname in _NEVER_GO_ON or is_last(raw, height):
                break
            # The value that is first sent to a generator is not counted by every version.
            is_sent = raw.opname == "RETURN_GENERATOR"
            height += 1 if is_sent else dis.stack_effect(raw.opcode, raw.arg, jump=False)
    return heights
