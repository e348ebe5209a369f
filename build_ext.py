"""The setuptools commands that build pymr's two extension modules."""

import compileall
import re
import sysconfig
from pathlib import Path
from typing import cast

import cffi
from setuptools import Extension
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_ext import build_ext

CORE = "pymr._native._core"
CSRC = Path("csrc")


def marked(folder: str) -> list[str]:
    """Its headers that have a region for cffi. The others are private to its C files."""
    headers = sorted(CSRC.glob(f"{folder}/*.h"))
    return [f"{folder}/{h.name}" for h in headers if b"/* cdef: begin" in h.read_bytes()]


BOUND_HEADERS = (
    "pymr_pool.h",
    "pymr_pointers.h",
    "pymr_columns.h",
    "pymr_text.h",
    "runtime/forms.h",
    "runtime/objects.h",
    "runtime/str.h",
    "runtime/arrays.h",
    "runtime/log.h",
    "runtime/dates.h",
    "columns/codebook.h",
    "columns/text_keys.h",
    "runtime/wide.h",
    "random/generator.h",
    *(name for name in marked("random") if name != "random/generator.h"),
    *marked("strings"),
    *marked("arrays"),
)
CORE_FOLDERS = ("pool", "pointers", "columns", "text", "runtime", "strings", "arrays", "random")
# The boundary builds objects too, but runs no kernels, so it has no pool.
NEEDS_THE_POOL = CSRC / "runtime/forms.c"
PYTHON_CALLBACKS = 'extern "Python" bool pymr_python_poll(void *);'
# No fused multiply-add: float results must be the interpreter's, bit for bit.
COMPILE_FLAGS = ["-std=gnu11", "-O3", "-ffp-contract=off", "-fvisibility=hidden", "-pthread"]
# Free-threaded Python has no stable ABI.
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")


def files(*patterns: str) -> list[str]:
    return [str(path) for pattern in patterns for path in sorted(CSRC.glob(pattern))]


def write_binding(path: Path) -> None:
    """Generate the cffi glue from the marked regions of the headers."""
    ffi = cffi.FFI()
    for name in BOUND_HEADERS:
        header = (CSRC / name).read_text(encoding="utf-8")
        ffi.cdef("".join(re.findall(r"/\* cdef: begin.*?(?=/\* cdef: end)", header, re.DOTALL)))
    ffi.cdef(PYTHON_CALLBACKS)
    ffi.set_source(CORE, "".join(f'#include "{name}"\n' for name in BOUND_HEADERS))
    path.parent.mkdir(parents=True, exist_ok=True)
    ffi.emit_c_code(str(path))  # leaves an unchanged file alone


class BuildExtensions(build_ext):
    """Complete the extensions that pyproject.toml names."""

    def finalize_options(self) -> None:
        for extension in cast("list[Extension]", self.distribution.ext_modules):
            extension.py_limited_api = STABLE_ABI
        super().finalize_options()

    def get_ext_filename(self, fullname: str) -> str:
        # From 3.15 the name has the platform in it, and older Pythons would not find it.
        return re.sub(r"\.abi3-[\w-]+\.so$", ".abi3.so", super().get_ext_filename(fullname))

    def run(self) -> None:
        super().run()
        if self.inplace:
            # An ordinary install does this too. A first call imports much of the package.
            compileall.compile_dir("pymr", quiet=1)

    def build_extension(self, ext: Extension) -> None:
        ext.extra_compile_args = COMPILE_FLAGS
        ext.depends = ["build_ext.py", *files("*.h", *(f"{name}/*.h" for name in CORE_FOLDERS))]
        ext.extra_link_args = ["-pthread", "-lm"]
        if STABLE_ABI:
            ext.define_macros = [("Py_LIMITED_API", "0x030B0000")]
        if ext.name == CORE:
            binding = Path(self.build_temp, "_core.c")
            write_binding(binding)
            ext.sources = [str(binding), *files(*(f"{name}/*.c" for name in CORE_FOLDERS))]
            ext.include_dirs = [str(CSRC)]
        else:
            ext.sources = files("python/*.c", "runtime/*.c")
            ext.sources.remove(str(NEEDS_THE_POOL))
            ext.depends += files("python/*.h")
        super().build_extension(ext)


class BuildWheel(bdist_wheel):
    """Tag the wheel for every Python that can load it."""

    def finalize_options(self) -> None:
        if STABLE_ABI:
            self.py_limited_api = "cp311"
        super().finalize_options()


if __name__ == "__main__":
    from setuptools import setup

    setup(script_args=["--quiet", "build_ext", "--inplace"])
