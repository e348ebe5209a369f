"""Optimises an LLVM module for this machine, and loads it."""

import functools
import os
from typing import Any

from llvmlite import binding

from pymr._native import pool

_RUNTIME = (
    "pymr_cancelled",
    "pymr_new_list",
    "pymr_keep_items",
    "pymr_scratch_hand_over",
    "pymr_grow_list",
    "pymr_scratch_reset",
    "pymr_scratch_free",
    "pymr_wide_divide",
)

# A fork in the middle of another thread's compile would leave the child with LLVM locked.
_llvm_lock = binding.ffi.lib._lock._lock
os.register_at_fork(
    before=_llvm_lock.acquire,
    after_in_parent=_llvm_lock.release,
    after_in_child=_llvm_lock.release,
)


@functools.cache
def _host_machine() -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    for name in _RUNTIME:
        binding.add_symbol(name, pool.function_address(name))
    return _new_machine()


def _new_machine() -> Any:
    target = binding.Target.from_triple(binding.get_process_triple())
    cpu, features = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    return target.create_target_machine(cpu=cpu, features=features, opt=2, jit=True)


def _object_code(module: Any) -> bytes:
    machine = _host_machine()
    module.triple = machine.triple
    module.data_layout = str(machine.target_data)
    with (
        binding.create_context() as context,
        binding.parse_assembly(str(module), context) as parsed,
    ):
        parsed.verify()
        builder = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(2))
        passes = builder.getModulePassManager()
        passes.run(parsed, builder)
        # A ModulePassManager's own close() frees nothing, which would leak 60 KB a kernel.
        binding.NewPassManager._dispose(passes)
        passes.detach()
        return bytes(machine.emit_object(parsed))


class MachineCode:
    """A module's `kernel` function. The code is freed with this object."""

    def __init__(self, module: Any) -> None:
        code = binding.ObjectFileRef.from_data(_object_code(module))
        # The engine only loads: a target machine that has generated code holds nearly a megabyte.
        self._engine = binding.create_mcjit_compiler(binding.parse_assembly(""), _new_machine())
        self._engine.add_object_file(code)
        self._engine.finalize_object()
        self.entry = pool.as_kernel(self._engine.get_function_address("kernel"))
