"""map: C kernels over thread counts, plain Python functions, and a function that costs nothing."""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pymr
from benchmarks import peers, workloads
from benchmarks.registry import Case, Contender
from pymr._native._core import ffi, lib

Integers = NDArray[np.int64]


def numpy_slow_twice(xs: Integers) -> Integers:
    doubled, out = 2 * xs, np.empty_like(xs)
    for _ in range(1000):
        np.copyto(out, doubled)
    return out


def numpy_is_prime(xs: Integers) -> NDArray[np.bool_]:
    """The same trial divisions, each divisor on all the sorted numbers still undecided."""
    undecided, primes = xs[xs >= 2], []
    divisor = 2
    while undecided.size:
        if undecided[0] == divisor:
            primes.append(divisor)
        # NumPy vectorises division by a scalar, but not the remainder.
        undecided = undecided[undecided // divisor * divisor != undecided]
        divisor += 1
    return np.isin(xs, primes)


@dataclass(frozen=True)
class Kernel:
    name: str
    items: int
    fewer_items: int
    dtype: type
    c_map: str
    numpy: Callable[[Integers], Any]

    @property
    def pointer(self) -> Any:
        return ffi.addressof(lib, f"pymr_{self.name}")

    def in_c(self, c_map: str, xs: Integers, *options: Any) -> NDArray[Any]:
        out: NDArray[Any] = np.empty(len(xs), self.dtype)
        function = getattr(lib, c_map)
        results = ffi.from_buffer("bool[]" if self.dtype is bool else "int64_t[]", out)
        function(self.pointer, ffi.from_buffer("int64_t[]", xs), results, len(xs), *options)
        return out

    def serial(self, xs: Integers) -> NDArray[Any]:
        return self.in_c(f"{self.c_map}_serial", xs)

    def static(self, xs: Integers, threads: int) -> NDArray[Any]:
        options = ffi.new("pymr_options *", {"threads": threads, "schedule": lib.PYMR_STATIC})
        return self.in_c(self.c_map, xs, options)

    def for_numba(self) -> Any:
        """The C function itself: Numba would delete slow_twice's writes from a Python copy."""
        signature = ctypes.CFUNCTYPE(np.ctypeslib.as_ctypes_type(self.dtype), ctypes.c_int64)
        return signature(int(ffi.cast("uintptr_t", self.pointer)))


KERNELS = (
    Kernel("slow_twice", 1_000_000, 5_000, np.int64, "pymr_map_i64", numpy_slow_twice),
    Kernel("is_prime", 100_000, 8_000, bool, "pymr_map_i64_bool", numpy_is_prime),
)


def numbers(container: Callable[[int], Any], n: int) -> Callable[[], tuple[Any]]:
    return lambda: (container(n),)


def kernel_cases(kernel: Kernel, threads: int) -> Iterator[Case]:
    on_pymr = partial(pymr.map, getattr(pymr.kernels, kernel.name), workers=threads)
    in_python = getattr(workloads, kernel.name)
    label = f"{threads} thread{'s' * (threads > 1)}"
    yield Case(
        "kernels",
        f"{kernel.name}, {kernel.items:,} items, {label}",
        numbers(np.arange, kernel.items),
        {
            "serial C": kernel.serial,
            "pymr": on_pymr,
            "static chunks": partial(kernel.static, threads=threads),
            "prange, dealt": peers.prange(kernel.for_numba(), kernel.dtype, threads, dealt=True),
        },
        sweep=(f"{kernel.name}, {kernel.items:,} items", threads),
    )
    yield Case(
        "kernels-small",
        f"{kernel.name}, {kernel.fewer_items:,} items, {label}",
        numbers(np.arange, kernel.fewer_items),
        {
            "loop": peers.comprehension(in_python),
            "pymr": on_pymr,
            "NumPy": kernel.numpy,
            "Pool.map": peers.pool(in_python, threads),
            "joblib": peers.joblib(in_python, threads),
        },
    )


def python_case(name: str, f: Callable[..., Any], dtype: type, inputs: Callable[[], Any]) -> Case:
    contenders: dict[str, Contender] = {
        "loop": peers.loop(f),
        "pymr": partial(pymr.map, f),
        "Pool.map": peers.pool(f),
        "joblib": peers.joblib(f),
        "prange": peers.prange(f, dtype),
        "prange, dealt": peers.prange(f, dtype, dealt=True),
    }
    return Case("python", name, inputs, contenders)


def plane(side: int) -> tuple[list[float], list[float]]:
    xs, ys = np.meshgrid(np.linspace(-2.0, 0.5, side), np.linspace(-1.25, 1.25, side))
    return xs.ravel().tolist(), ys.ravel().tolist()


CONTAINERS: dict[str, Callable[[int], Any]] = {
    "list": lambda n: list(range(n)),
    "range": range,
    "array": np.arange,
}


def cheap_case(container: str, n: int) -> Case:
    f = workloads.square_plus_one
    contenders: dict[str, Contender] = {
        "loop": peers.comprehension(f),
        "pymr": partial(pymr.map, f),
    }
    if container == "array":
        contenders |= {"NumPy": f, "prange": peers.prange(f, np.int64)}
    return Case("cheap", f"{container} of {n:,}", numbers(CONTAINERS[container], n), contenders)


CASES = [
    *(
        case
        for kernel in KERNELS
        for threads in peers.THREAD_COUNTS
        for case in kernel_cases(kernel, threads)
    ),
    python_case("is_prime, range(20,000)", workloads.is_prime, bool, numbers(range, 20_000)),
    python_case(
        "Collatz, range(1, 150,000)",
        workloads.collatz_steps,
        np.int64,
        lambda: (range(1, 150_000),),
    ),
    python_case("Mandelbrot, 400 x 400", workloads.mandelbrot, np.int64, lambda: plane(400)),
    *(cheap_case(container, n) for container in CONTAINERS for n in (100, 100_000, 10_000_000)),
]
