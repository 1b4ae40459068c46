"""Arrays of any dtype and layout, results that are returned, and default arguments."""

import array

import ml_dtypes
import numpy
import pytest
from numpy.testing import assert_array_equal

import hawk
from hawk import Matrix, Mutable, Param, Scalar, Vector


@hawk.kernel
def copy(x: Scalar, y: Mutable[Scalar]):
    y = x


@hawk.kernel
def add(x: Scalar, z: Scalar, times: Param[int] = 1):
    return x + z * times


@pytest.mark.parametrize("dtype", [numpy.float16, ml_dtypes.bfloat16])
def test_every_16_bit_float_is_read_and_rounded_as_numpy_does(dtype):
    every = numpy.arange(2**16, dtype="u2").view(dtype)
    copy(every, wide := numpy.zeros(2**16, "f4"))
    with numpy.errstate(all="ignore"):
        assert_array_equal(wide, every.astype("f4"))
        ties = (wide[:-1] / 2 + wide[1:] / 2).view("u4")
        x = numpy.concatenate([ties - 1, ties, ties + 1, wide.view("u4")]).view("f4")
        copy(x, narrow := numpy.zeros(len(x), dtype))
        assert_array_equal(narrow.astype("f4"), x.astype(dtype).astype("f4"))


def test_a_double_is_rounded_once():
    copy(
        numpy.array([1 + 2**-11 + 2**-40, -1 - 3 * 2**-11 + 2**-40, 1e300]),
        y := numpy.zeros(3, "f2"),
    )
    assert list(y) == [1 + 2**-10, -1 - 2**-10, numpy.inf]


def test_the_arrays_dtypes_decide():
    for first, second, result in (
        ["u1", "?", "i8"],
        ["f2", "f2", "f2"],
        ["f2", "f4", "f4"],
        ["i4", "f8", "f8"],
    ):
        found = add(numpy.array([200, 3], first), numpy.array([1, 0], second), times=100)
        assert (list(found), found.dtype) == ([300, 3], result)


def test_an_integer_that_does_not_fit_fails_and_a_float_is_not_cut():
    with pytest.raises(hawk.Error, match=r"an integer is out of range: 256 for 'y' \(sample 1\)"):
        copy(numpy.array([255, 256]), numpy.zeros(2, "u1"))
    with pytest.raises(hawk.Error, match="does not fit 64 bits"):
        copy(numpy.array([2**63], "u8"), numpy.zeros(1))
    with pytest.raises(
        hawk.exc.TranslationError, match=r"'y' holds ints, .* the value with int\(\)"
    ):
        copy(numpy.zeros(1), numpy.zeros(1, "i4"))


def test_bits_bools_and_vectors_of_integers():
    def twiddle(k: Scalar, mask: Scalar, v: Vector[3]):
        w = -v * k // 2 + (v & 5)
        return (k << 3 | ~k & 6) ^ k >> 1, ~mask | (k > 2) & mask, abs(w), v / 2, v.sum()

    k, mask, v = (
        numpy.arange(-4, 5, dtype="i2"),
        numpy.arange(9) % 2 == 0,
        numpy.arange(27, dtype="u1").reshape(9, 3),
    )
    expected = zip(*map(twiddle, k.astype("i8"), mask, v.astype("i8")), strict=True)
    for ours, theirs in zip(
        hawk.kernel(twiddle)(k, mask, v), map(numpy.array, expected), strict=True
    ):
        assert_array_equal(ours, theirs, strict=True)


def test_inputs_are_strided_transposed_and_broadcast():
    x = numpy.random.default_rng(0).random((6, 50, 40))
    for a, b in [
        (x[0, ::-1, 3], x[1, 0, :1]),
        (x[0].T, x[1, :, 0]),
        (x[:, :1], x[0, :, ::-1]),
        (x[0, 0, 0, ...], x[0, :0]),
        (numpy.broadcast_to(x[0, 0], (9, 40)), x[0, :9]),
    ]:
        assert_array_equal(add(a, b), a + b, strict=True)

    @hawk.kernel
    def apply(m: Matrix[2, 3], v: Vector[2], shift: Param[Vector[3]]):
        return m.T @ v + shift

    m, v = x[:3, :2].T.round(1) * 10, numpy.arange(4.0)[::2]
    assert_array_equal(apply(m, v, x[:3, 0, 0]), m.transpose(0, 2, 1) @ v + x[:3, 0, 0])


def test_a_result_is_in_the_callers_library():
    assert_array_equal(
        add(array.array("f", [1]), array.array("f", [2])), numpy.float32([3]), strict=True
    )
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")
    x = torch.arange(6.0).reshape(2, 3).bfloat16()
    y = add(x.T, x[:, 0], 2)
    assert y.dtype == torch.bfloat16
    assert torch.equal(y, x.T + 2 * x[:, 0])


def test_a_build_that_needs_integer_arrays_says_how_to_get_them():
    @hawk.kernel
    def count(pixel: Scalar, counts: Mutable[hawk.Array]):
        counts[pixel] += 1

    with pytest.raises(hawk.exc.TranslationError, match=r"build count.for_arguments\(...\)"):
        hawk.build(count)
    hawk.build(count.for_arguments(numpy.zeros(1, "u1"), numpy.zeros(256, "i8")))
