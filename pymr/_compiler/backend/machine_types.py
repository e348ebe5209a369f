"""LLVM's types, and the one that holds each kind of node."""

from llvmlite import ir as llvm

from pymr._compiler.ir.nodes import Kind

BIT, BYTE, HALF, WORD, WIDE = map(llvm.IntType, (1, 8, 32, 64, 128))
SINGLE, DOUBLE = llvm.FloatType(), llvm.DoubleType()
POINTER = llvm.PointerType()
TYPES = {Kind.BOOL: BIT, Kind.INT: WORD, Kind.UNSIGNED: WORD, Kind.WIDE: WIDE, Kind.FLOAT: DOUBLE}
