"""What a library does around the instruction, against the same steps in NumPy."""

from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from test_tensorcore import normal

from hawk import tensorcore

BF16, E4M3 = ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn


def h100(a, b, c=None, **options):
    return tensorcore.matmul(a, b, c, gpu="h100", **options)


def same(x, y):
    return (x.dtype, x.shape, x.tobytes()) == (y.dtype, y.shape, y.tobytes())


def rounded(x):
    return x.astype(BF16).astype("f4")


@np.vectorize
def fma(a, b, c):
    exact = Fraction(float(a)) * Fraction(float(b)) + Fraction(float(c))
    near = np.float32(exact)
    around = near, np.nextafter(near, np.float32(-np.inf)), np.nextafter(near, np.float32(np.inf))
    return min(around, key=lambda each: abs(Fraction(float(each)) - exact))


def test_each_way_of_reducing_a_split():
    a, b = normal(2, 9, 300), normal(300, 7)
    p, q, r = (h100(a[..., k : k + 128], b[k : k + 128]) for k in (0, 128, 256))
    expected = {
        "compute-type": p + q + r,
        "output-type": rounded(p) + rounded(q) + rounded(r),
        "in-place": r + rounded(q + rounded(p)),
    }
    for way, d in expected.items():
        assert same(h100(a, b, recipe=f"split-k=3 reduce={way}", output=BF16), d.astype(BF16))
    first = np.arange(300) % 64 < 32
    assert same(
        h100(a, b, recipe="sliced"), h100(a[..., first], b[first]) + h100(a[..., ~first], b[~first])
    )
    assert same(
        h100(a, b, recipe="split-k=2 tile-k=32"),
        h100(a[..., :160], b[:160]) + h100(a[..., 160:], b[160:]),
    )


def test_the_epilogue():
    a, b, c, bias = normal(9, 70), normal(70, 7), normal(9, 7), normal(7)
    scaled = fma(np.float32(0.3), h100(a, b), np.float32(1.7) * c.astype("f4"))
    options = {"alpha": 0.3, "beta": 1.7, "bias": bias}
    assert same(h100(a, b, c, **options), scaled + bias.astype("f4"))
    unfused = h100(a, b, c, **options, output="bf16", recipe="unfused-bias")
    assert same(unfused, (rounded(scaled) + bias.astype("f4")).astype(BF16))
    assert same(h100(a, b, c * np.nan, beta=0), h100(a, b))
    assert same(h100(a, b, c, recipe="c-last"), h100(a, b) + c.astype("f4"))
    assert not same(h100(a, b, c), h100(a, b) + c.astype("f4"))
    assert np.abs(h100(a, b, alpha=1e4, output=E4M3).astype("f4")).max() == 448


def test_the_worked_cases_of_the_specification():
    def word(text):
        return np.array([[int(text, 16)]], "u4").view("f4")

    def as_word(d):
        return d.tobytes()[::-1].hex()

    one, zero = np.ones((1, 1), "f4"), np.zeros((1, 63), "f4")
    ways = "in-place", "output-type", "compute-type"
    for first, second, expected in (
        (1 + 2**-8, 2**-8, "3f80 3f80 3f81"),
        (1, 2**-8 + 2**-17, "3f81 3f80 3f81"),
    ):
        a, b = (
            np.hstack([one * np.float32(first), zero, one * np.float32(second)]),
            np.ones((65, 1), "f4"),
        )
        assert [
            as_word(h100(a, b, recipe=f"split-k=2 reduce={way}", output=BF16)) for way in ways
        ] == expected.split()
    line = np.array([0x78, *[0] * 127, 0x38], "u1").view(E4M3)
    assert [as_word(h100(line, line, recipe=each)) for each in ("", "promote=128")] == [
        "47800000",
        "47800080",
    ]
    found = [
        as_word(h100(word("3f801000"), one, recipe=f"tf32={how}")) for how in ("rna", "rne", "cut")
    ]
    assert found == ["3f802000", "3f800000", "3f800000"]
    halves = np.float32([[1, 2**-23]])
    assert (
        as_word(h100(halves, np.ones((2, 1), "f4"), word("3f800002"), alpha=1 + 2**-23, beta=-1))
        == "28800000"
    )


def test_fp8_with_a_librarys_scales():
    a, b = normal(5, 300, dtype=E4M3), normal(300, 130, dtype=ml_dtypes.float8_e5m2)
    of_a, of_b = normal(5, 3, dtype="f4"), normal(3, 2, dtype="f4")
    together = in_turn = np.zeros((5, 130), "f4")
    for i, k in enumerate((0, 128, 256)):
        part, x, y = (
            h100(a[:, k : k + 128], b[k : k + 128]),
            of_a[:, i, None],
            of_b[i].repeat(128)[:130],
        )
        together, in_turn = fma(x * y, part, together), fma(part * x, y, in_turn)
    assert same(h100(a, b, scale_a=of_a, scale_b=of_b), together)
    assert same(h100(a, b, scale_a=of_a, scale_b=of_b, recipe="scales-in-turn"), in_turn)
    assert same(
        h100(a, b, scale_a=of_a[:, 0], scale_b=0.3), of_a[:, :1] * np.float32(0.3) * h100(a, b)
    )


@pytest.mark.parametrize(
    ("dtype", "scales", "block"),
    [
        (E4M3, "float8_e8m0fnu", 32),
        ("float4_e2m1fn", "float8_e8m0fnu", 32),
        ("float4_e2m1fn", E4M3, 16),
    ],
)
def test_block_scales_in_the_instruction(dtype, scales, block):
    a, b = (normal(*shape, dtype=float).round() for shape in [(3, 2, 160), (160, 4)])
    of_a, of_b = (
        2 ** normal(*shape, dtype=float).round()
        for shape in [(3, 2, 160 // block), (160 // block, 4)]
    )
    given = {"scale_a": of_a.astype(scales), "scale_b": of_b.astype(scales)}
    for recipe in "", "split-k=2":
        d = tensorcore.matmul(a.astype(dtype), b.astype(dtype), gpu="b200", recipe=recipe, **given)
        assert np.array_equal(d, (a * of_a.repeat(block, -1)) @ (b * of_b.repeat(block, 0)))


def test_vectors_and_output_formats():
    a, b, c = normal(2, 9, 70), normal(70, 7), normal(2, 9)
    assert same(h100(a, b[:, 0], c), h100(a, b[:, :1], c[..., None])[..., 0])
    assert same(h100(a[0, 0], b, bias=b[0]), h100(a[0, :1], b, bias=b[0])[0])
    assert same(h100(a, b, output=np.float16), h100(a, b).astype("f2"))
    x, y = a.astype("f2"), b.astype("f2")
    assert same(h100(x, y, output=np.float16, accumulate="fp32"), h100(x, y).astype("f2"))
    assert not same(h100(x, y, output=np.float16), h100(x, y).astype("f2"))


@pytest.mark.parametrize(
    ("dtype", "gpu", "recipe", "output"),
    [
        (BF16, "ampere", "split-k=4 reduce=compute-type", "f4"),
        (BF16, "hopper", "split-k=7 reduce=in-place sliced", BF16),
        (E4M3, "hopper:wgmma", "split-k=3 promote=128 reduce=compute-type", "f4"),
        ("f4", "cdna3", "split-k=7 tile-k=32 reduce=compute-type tf32=rna", "f4"),
    ],
)
def test_a_planted_gpu_and_recipe_are_found(dtype, gpu, recipe, output):
    a, b = normal(16, 4096, dtype=dtype), normal(4096, 64, dtype=dtype)
    d = tensorcore.matmul(a, b, gpu=gpu.partition(":")[0], recipe=recipe, output=np.dtype(output))
    found = tensorcore.compare(a, b, result=d)
    assert tensorcore.Attempt(gpu, recipe, 0) in found.recipes
    assert gpu in found.matches
    assert output != "f4" or not found.doubt
    first = found.recipes[0]
    name, _, instruction = first.gpu.partition(":")
    assert same(
        tensorcore.matmul(
            a, b, gpu=name, instruction=instruction, recipe=first.recipe, output=d.dtype
        ),
        d,
    )


def test_an_unknown_order_gives_the_nearest_and_a_doubt():
    a, b = normal(40, 512), normal(512, 40)
    d = tensorcore.matmul(a, b, gpu="a100", recipe="split-k=2")
    d[0, -1] += 1
    found = tensorcore.compare(a, b, result=d)
    assert (found.matches, found.recipes[0]) == (
        [],
        tensorcore.Attempt("ampere", "split-k=2 reduce=compute-type", 1),
    )
    assert "differs in 1 of 1600 elements." in found.doubt
    backwards = tensorcore.matmul(a[:, ::-1], b[::-1], gpu="a100")
    assert "too many to say anything" in tensorcore.compare(a, b, result=backwards).doubt
