"""`hash`, of the values whose hash does not depend on an address."""

from pymr._compiler.ir.nodes import Builder, Node, RuntimeFunction
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import rule
from pymr._compiler.symbolic.slots import Slot
from pymr._compiler.symbolic.values import DATE_TYPES, Number, Value, unsupported

_HASH = RuntimeFunction("pymr_hash_in_slot", only_reads=True)


@rule(hash)
def _hash(path: Path, x: Value, /) -> Value:
    if x.python_type not in (str, bytes, int, float, bool, tuple, *DATE_TYPES):
        raise unsupported("hash", x)
    heap = path.translation.heap
    slot = Slot(heap, "keys")
    variant = slot.admit(heap.storable(path, x))
    heap.will_compare(path, slot)

    def call(b: Builder, *words: Node) -> Node:
        slot.store(b, variant, room := b.emit("room", max(8, slot.size)), *words)
        return b.emit("xor", b.run(_HASH, heap.descriptions.of_slot(slot), room), -1)

    return Number(path.later(call, *variant.nodes))
