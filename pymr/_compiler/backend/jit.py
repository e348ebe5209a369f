"""Optimises an LLVM module for this machine, and loads it."""

import functools
import mmap
import os
import weakref
from typing import Any, NamedTuple

from llvmlite import binding, ir

from pymr._base.interrupts import uninterrupted
from pymr._compiler.backend.aside import run_aside
from pymr._native import pool

_HEADROOM_BYTES = 64 << 20

# A fork in the middle of another thread's compile would leave the child with LLVM locked.
_llvm_lock = binding.ffi.lib._lock._lock
os.register_at_fork(
    before=_llvm_lock.acquire,
    after_in_parent=_llvm_lock.release,
    after_in_child=_llvm_lock.release,
)

# llvmlite fills its table of escapes on first use, and another thread could find it half full.
ir.MetaDataString(ir.Module(), "pymr").get_reference()


class Host(NamedTuple):
    cpu: str
    features: str
    # The 64-bit values in one vector register.
    lanes: int
    # Whether vectors convert between 64-bit integers and floats in one instruction.
    converts_words: bool


@functools.cache
@uninterrupted()
def host() -> Host:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    features = binding.get_host_cpu_features()
    if os.environ.get("PYMR_NO_AVX512"):
        features.update({name: False for name in features if name.startswith(("avx512", "avx10"))})
    has_avx512 = bool(features.get("avx512dq"))
    is_x86 = binding.get_process_triple().startswith("x86")
    lanes = 8 if has_avx512 else 4 if features.get("avx2") else 2
    # LLVM would otherwise split a 512-bit vector in two.
    flags = features.flatten() + (",-prefer-256-bit" if has_avx512 else "")
    return Host(binding.get_host_cpu_name(), flags, lanes, has_avx512 or not is_x86)


def _new_machine(is_draft: bool = False) -> Any:
    cpu, features, *_ = host()
    target = binding.Target.from_triple(binding.get_process_triple())
    return target.create_target_machine(
        cpu=cpu, features=features, opt=0 if is_draft else 2, jit=True
    )


_host_machine = functools.cache(_new_machine)


@functools.cache
@uninterrupted()
def _target() -> tuple[str, str]:
    return _host_machine(False).triple, str(_host_machine(False).target_data)


def _optimize(module: Any, builder: Any) -> None:
    passes = builder.getModulePassManager()
    passes.run(module, builder)
    # A ModulePassManager's own close() frees nothing, which would leak 60 KB a kernel.
    binding.NewPassManager._dispose(passes)
    passes.detach()


def _object_code(assembly: str, is_draft: bool) -> bytes:
    machine, tuning = _host_machine(is_draft), binding.create_pipeline_tuning_options(2)
    # llvmlite leaks 1.5 KB of each builder, which serves only once. Made first, that pins no page.
    builder = None if is_draft else binding.create_pass_builder(machine, tuning)
    with (
        binding.create_context() as context,
        binding.parse_assembly(assembly, context) as parsed,
    ):
        parsed.verify()
        if builder:
            _optimize(parsed, builder)
        return bytes(machine.emit_object(parsed))


# llvmlite's finalizers would swallow a Ctrl-C, and could keep its lock, so none runs unprotected.
_engines: dict[object, Any] = {}
_unused: list[object] = []


class Source(NamedTuple):
    assembly: str
    # The functions of the C runtime that it calls.
    called: list[str]


def source_of(module: Any) -> Source:
    module.triple, module.data_layout = _target()
    return Source(str(module), [name for name in module.globals if name.startswith("pymr_")])


def _check_headroom() -> None:
    """Without memory LLVM aborts, and Python waits for ever for a thread that could not start."""
    try:
        mmap.mmap(-1, _HEADROOM_BYTES).close()
    except OSError as error:
        raise MemoryError("too little memory is left to compile the function") from error


class MachineCode:
    """A module's `kernel` function. The code is freed by the first compile after this object is."""

    def __init__(self, source: Source, is_draft: bool = False) -> None:
        _check_headroom()
        run_aside(functools.partial(self._load, *source, is_draft))

    def _load(self, assembly: str, called: list[str], is_draft: bool) -> None:
        for name in called:
            binding.add_symbol(name, pool.function_address(name))
        with _llvm_lock:
            while _unused:
                _engines.pop(_unused.pop()).close()
        code = binding.ObjectFileRef.from_data(_object_code(assembly, is_draft))
        # The engine only loads: a target machine that has generated code holds nearly a megabyte.
        engine = binding.create_mcjit_compiler(binding.parse_assembly(""), _new_machine())
        _engines[weakref.ref(self, _unused.append)] = engine
        engine.add_object_file(code)
        engine.finalize_object()
        self.entry = pool.as_kernel(engine.get_function_address("kernel"))
