"""The typed operations between the bytecode and LLVM, and the passes over them."""
