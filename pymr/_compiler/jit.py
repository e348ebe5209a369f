"""Optimises an LLVM module for this machine, and loads it."""

import functools
import os
from typing import Any

from llvmlite import binding

from pymr._native import pool

# A fork in the middle of another thread's compile would leave the child with LLVM locked.
_llvm_lock = binding.ffi.lib._lock._lock
os.register_at_fork(
    before=_llvm_lock.acquire,
    after_in_parent=_llvm_lock.release,
    after_in_child=_llvm_lock.release,
)


@functools.cache
def _host() -> tuple[Any, str, str]:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    binding.add_symbol("pymr_cancelled", pool.CANCELLED_ADDRESS)
    target = binding.Target.from_triple(binding.get_process_triple())
    return target, binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()


class MachineCode:
    """A module's `kernel` function. The code is freed with this object."""

    def __init__(self, module: Any) -> None:
        target, cpu, features = _host()
        machine = target.create_target_machine(cpu=cpu, features=features, opt=2, jit=True)
        module.triple = machine.triple
        module.data_layout = str(machine.target_data)
        parsed = binding.parse_assembly(str(module), binding.create_context())
        parsed.verify()
        passes = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(2))
        passes.getModulePassManager().run(parsed, passes)
        self._engine = binding.create_mcjit_compiler(parsed, machine)
        self._engine.finalize_object()
        self.entry = pool.as_kernel(self._engine.get_function_address("kernel"))
