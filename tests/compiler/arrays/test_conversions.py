import pytest

from tests.compiler.arrays.edges import check

CASTS = "x.astype(bool) | x.astype('i1') | x.astype(np.uint32) | x.astype(int) | x.astype(float)"


@pytest.mark.parametrize("x", ["array l", "array L", "scalar h", "array ?"])
def test_astype_wraps_integers(x):
    check(CASTS, x)


@pytest.mark.parametrize("x", ["array d", "scalar f"])
def test_a_float_out_of_an_integers_range_is_left_to_numpy(x):
    check(f"{CASTS} | x.astype('f4')", x, may_leave=["'i1'", "uint32"])


@pytest.mark.parametrize("x", ["python l", "scalar l"])
def test_a_constructor_refuses_only_pythons_integers(x):
    check("np.int8(x) | np.uint16(x) | np.uint64(x) | np.bool_(x) | np.float64(x).item()", x)


@pytest.mark.parametrize(("x", "y"), [("array d", "python d"), ("array h", "scalar B")])
def test_where_and_clip_promote_as_numpy_does(x, y):
    check("np.where(x > 0, x, y) | np.clip(x, 0, 1) | x.clip(y, 2) | np.clip(x, None, y)", x, y)


@pytest.mark.parametrize("x", ["array d", "scalar f"])
def test_rounding_and_closeness_take_numpys_steps(x):
    check(
        "np.round(x) | x.round(2) | np.round(x, j - 1) | np.nan_to_num(x, nan=2)"
        " | np.isclose(x, y) | np.isclose(x, 0.30001, equal_nan=True)",
        x,
        "scalar ?",
    )


@pytest.mark.parametrize("x", ["scalar f", "scalar i"])
def test_scalars_work_with_pythons_own_functions(x):
    check("float(x) | math.atan(x) | round(x, 1) | x.item() | x.real | x.itemsize", x)
    check("math.floor(x) | math.ceil(x)", x, may_leave=["e+38"])
