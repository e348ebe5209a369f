"""The operations that touch memory or call into `csrc/runtime.c`, for one item at a time."""

from typing import Any

import numpy as np
from llvmlite import ir as llvm

from pymr._compiler import lists
from pymr._compiler.ir import Node
from pymr._compiler.lowering import BIT, BYTE, POINTER, WIDE, WORD, Lowering, storage_type

_RARELY = [1, 1 << 10]


class MemoryLowering(Lowering):
    """The builder must be in the function's entry block when this is made."""

    def __init__(self, builder: Any) -> None:
        super().__init__(builder)
        # For the item in hand, and for the lists that items return.
        self.scratch, self.kept = builder.alloca(WORD), builder.alloca(WORD)
        builder.store(WORD(0), self.scratch)
        builder.store(WORD(0), self.kept)
        self._operands = builder.alloca(WIDE, 2)
        self._regions: dict[str, Any] = {}

    def call_runtime(self, name: str, *args: Any) -> Any:
        return self.call(name, WORD, list(args), "nounwind")

    def read(self, address: Any, offset: Any, dtype: np.dtype[Any], region: str) -> Any:
        stored = self.b.load(self._pointer(address, offset), typ=storage_type(dtype), align=1)
        return self.widen(self._in_region(stored, region), dtype)

    def _pointer(self, address: Any, offset: Any) -> Any:
        return self.b.gep(self.b.inttoptr(address, POINTER), [offset], source_etype=BYTE)

    def _in_region(self, access: Any, region: str) -> Any:
        if region not in self._regions:
            metadata = self.b.module.add_metadata
            kind = metadata([region, metadata(["memory"]), WORD(0)])
            self._regions[region] = metadata([kind, kind, WORD(0)])
        access.set_metadata("tbaa", self._regions[region])
        return access

    def _load(self, node: Node, address: Any, offset: Any) -> Any:
        return self.read(address, offset, *node.detail)

    def _store(self, node: Node, address: Any, offset: Any, value: Any) -> None:
        stored = self.b.zext(value, BYTE) if value.type == BIT else value
        self._in_region(self.b.store(stored, self._pointer(address, offset)), node.detail)

    def _new_list(self, node: Node, _: Any) -> Any:
        header = self.call_runtime("pymr_new_list", self.scratch)
        self.guard(self.b.icmp_unsigned("!=", header, WORD(0)))
        return header

    def _keep(self, node: Node, header: Any, item_size: Any) -> Any:
        items = self.call_runtime("pymr_keep_items", self.kept, header, item_size)
        self.guard(self.b.icmp_unsigned("!=", items, WORD(0)))
        return items

    def _reserve(self, node: Node, header: Any, count: Any, item_size: Any) -> None:
        capacity = self.read(header, WORD(lists.CAPACITY), np.dtype(np.int64), "headers")
        grow, onward = self.b.append_basic_block(), self.b.append_basic_block()
        self.b.cbranch(self.b.icmp_unsigned(">", count, capacity), grow, onward).set_weights(
            _RARELY
        )
        self.b.position_at_end(grow)
        items = self.call_runtime("pymr_grow_list", self.scratch, header, count, item_size)
        self.guard(self.b.icmp_unsigned("!=", items, WORD(0)))
        self.b.branch(onward)
        self.b.position_at_end(onward)

    def _wide_div(self, node: Node, x: Any, y: Any) -> Any:
        return self._wide_division(node, x, y, self._floor_div, 0)

    def _wide_mod(self, node: Node, x: Any, y: Any) -> Any:
        return self._wide_division(node, x, y, self._floor_mod, 1)

    def _wide_division(self, node: Node, x: Any, y: Any, narrow_rule: Any, wanted: int) -> Any:
        b = self.b
        is_narrow = b.and_(self._fits_a_word(x), self._fits_a_word(y))
        is_narrow = b.and_(is_narrow, b.icmp_signed(">", y, WIDE(0)))
        narrow, wide, onward = (b.append_basic_block() for _ in range(3))
        b.cbranch(is_narrow, narrow, wide)

        b.position_at_end(narrow)
        quick = b.sext(narrow_rule(node, b.trunc(x, WORD), b.trunc(y, WORD)), WIDE)
        narrow = b.block
        b.branch(onward)

        b.position_at_end(wide)
        slots = [b.gep(self._operands, [WORD(index)]) for index in range(2)]
        b.store(x, slots[0])
        b.store(y, slots[1])
        self.call("pymr_wide_divide", llvm.VoidType(), [self._operands], "nounwind", "argmemonly")
        slow = b.load(slots[wanted])
        b.branch(onward)

        b.position_at_end(onward)
        result = b.phi(WIDE)
        result.add_incoming(quick, narrow)
        result.add_incoming(slow, wide)
        return result
