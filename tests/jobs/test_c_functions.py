import ctypes
import ctypes.util
import math

import cffi
import numpy as np
import pytest

import pymr
from pymr import kernels
from tests.support import interrupted, is_prime

ffi = cffi.FFI()
ffi.cdef("double cos(double); float fabsf(float); double ldexp(double, int); int abs(int);")
LIBM_PATH = ctypes.util.find_library("m")
libm = ffi.dlopen(LIBM_PATH)

both_maps = pytest.mark.parametrize("map_", [pymr.map, pymr.serial.map])


@both_maps
@pytest.mark.parametrize("container", [list, np.array, lambda xs: xs, lambda xs: np.int16(xs)[::1]])
def test_the_kernels_agree_with_python(map_, container):
    numbers = range(-5, 300)
    assert list(map_(kernels.is_prime, container(numbers))) == [is_prime(n) for n in numbers]
    assert list(map_(kernels.twice, container(numbers))) == [2 * n for n in numbers]
    assert list(map_(kernels.slow_twice, container(numbers))) == [2 * n for n in numbers]


@both_maps
@pytest.mark.parametrize("item", [2**62, -(2**62) - 1, 2**70])
def test_doubling_never_wraps(map_, item):
    with pytest.raises(OverflowError):
        map_(kernels.twice, [1, item])


def test_ctrl_c_stops_a_c_kernel():
    with interrupted():
        pymr.map(kernels.is_prime, [2**61 - 1] * 3)
    assert pymr.map(kernels.is_prime, [7]) == [True]


def ctypes_cos():
    function = ctypes.CDLL(LIBM_PATH).cos
    function.argtypes, function.restype = [ctypes.c_double], ctypes.c_double
    return function


def numba_cos():
    return pytest.importorskip("numba").cfunc("float64(float64)")(lambda x: math.cos(x))


@both_maps
@pytest.mark.parametrize("make", [lambda: libm.cos, ctypes_cos, numba_cos])
def test_a_pointer_can_come_from_cffi_ctypes_or_numba(map_, make):
    assert map_(make(), [0.0, 1.0, 2.5]) == [math.cos(x) for x in (0.0, 1.0, 2.5)]


@pytest.mark.parametrize("engine", ["auto", "native"])
def test_any_numeric_signature_is_called(engine):
    assert pymr.map(libm.ldexp, [1.5, 3.0], range(-1, 1), engine=engine) == [0.75, 3.0]
    assert pymr.map(libm.fabsf, [-0.1], engine=engine) == [float(np.float32(0.1))]
    assert pymr.map(ffi.dlopen(None).abs, [-7], engine=engine) == [7]


def test_an_argument_that_does_not_fit_is_an_error():
    with pytest.raises(OverflowError):
        pymr.map(libm.ldexp, [1.0, 1.0], [1, 2**32], engine="native")


@both_maps
def test_a_void_pointer_array_gives_one_back(map_):
    advance = ffi.callback("void *(void *)", lambda item: ffi.cast("char *", item) + 1)
    items = ffi.new("void *[]", [ffi.cast("void *", n) for n in range(100)])
    results = map_(advance, items)
    assert ffi.typeof(results) is ffi.typeof("void *[]")
    assert [int(ffi.cast("intptr_t", result)) for result in results] == list(range(1, 101))


@both_maps
@pytest.mark.parametrize(
    "args",
    [
        (libm.cos, ffi.new("void *[]", 2)),
        (libm.ldexp, [1.0]),
        (kernels.twice, np.ones(2)),
        (ffi.callback("void *(void *)", lambda item: item), np.arange(2)),
        (ffi.new("int *"), [1]),
    ],
)
def test_a_pointer_of_the_wrong_type_is_refused(map_, args):
    with pytest.raises(TypeError, match="function"):
        map_(*args)


def test_a_null_pointer_is_refused():
    with pytest.raises(ValueError, match="NULL"):
        pymr.map(ffi.cast("double (*)(double)", 0), [1.0])
