import numpy as np
import pytest

from pymr._compiler.arrays import numpy_loops
from pymr._compiler.symbolic.values import UnsupportedError

FLOAT = np.dtype(float)


@pytest.mark.parametrize("ufunc", [np.exp, np.tanh, np.log1p])
def test_a_loop_gives_its_ufuncs_bits(ufunc):
    x, out = np.random.default_rng(0).random(1000), np.empty(1000)
    assert numpy_loops.find(ufunc, FLOAT).run([x, out])
    assert out.tobytes() == ufunc(x).tobytes()


def test_a_loop_says_what_its_inputs_must_be_cast_to():
    assert numpy_loops.find(np.matmul, np.dtype(np.int32), FLOAT).dtypes == (FLOAT,) * 3


@pytest.mark.parametrize(("ufunc", "dtype"), [(np.invert, float), (np.negative, object)])
def test_a_loop_that_is_missing_or_needs_python_is_refused(ufunc, dtype):
    with pytest.raises(UnsupportedError, match=ufunc.__name__):
        numpy_loops.find(ufunc, np.dtype(dtype))
