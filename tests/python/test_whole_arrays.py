"""Kernels that see more than their own sample: whole arrays, the index, and shared results."""

import os

import numpy
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hawk
from hawk import Array, Max, Min, Mutable, Param, Scalar, Sum, Vector

RANDOM = numpy.random.default_rng(0)


@hawk.kernel
def look_up(i: Scalar, table: Array):
    return table[i, -1] + table[i][0] + table.shape[1] + table.size / len(table) + table.ndim


@hawk.kernel
def blur(u: Array, out: Mutable[Scalar]):
    i, j = hawk.index(0), hawk.index(-1)
    out = u[i - 1, j] + u[i, j - 2] + hawk.index()
    if j + 1 < u.shape[1]:
        out += u[i, 1 + j]


@hawk.kernel
def summarise(
    x: Scalar, total: Sum[Scalar], least: Min[Scalar], most: Max[Scalar], bins: Mutable[Array]
):
    total += x
    least = min(least, x)
    most = max(x, most)
    bins[hawk.index() % len(bins)] -= x


def test_a_table_of_any_size_and_layout():
    table, places = RANDOM.random((3000, 6)), numpy.array([[0, -1], [2999, 7]], "i2")
    for each in table, numpy.asfortranarray(table), table[::-1, ::2]:
        assert_array_equal(
            look_up(places, each),
            each[places, -1] + each[places, 0] + each.shape[1] + each.shape[1] + 2,
        )


@pytest.mark.parametrize("shape", [(1, 2), (3, 5), (40, 131), (700, 300)])
def test_a_stencil_wraps_at_its_near_edges_as_python_does(shape):
    u = RANDOM.random(shape)
    blur(u, out := numpy.empty(shape))
    right = numpy.pad(u[:, 1:], [(0, 0), (0, 1)])
    assert_array_equal(
        out, numpy.roll(u, 1, 0) + numpy.roll(u, 2, 1) + numpy.arange(u.size).reshape(shape) + right
    )


def test_tests_for_the_border_keep_their_answers(module):
    signs = "<", "<=", "==", "!=", ">=", ">"
    sides = [
        ("j", "1"),
        ("j - 2", "0"),
        ("2", "j + 1"),
        ("j", "m - 1"),
        ("m - 3", "j"),
        ("i", "m"),
        ("j + 1", "m"),
    ]
    texts = [f"{a} {sign} {b}" for a, b in sides for sign in signs]
    head = "(u: hawk.Array, y: Mutable[Scalar]):\n"
    head += "    i, j, m = hawk.index(0), hawk.index(1), u.shape[1]"
    made = module(
        "".join(
            f"@hawk.kernel\ndef k{n}{head}\n    y = u[i, j] + ({text})\n"
            for n, text in enumerate(texts)
        )
    )
    u, y = numpy.zeros((2, 12, 9))
    source = "".join(getattr(made, f"k{n}").for_arguments(u, y).source for n in range(len(texts)))
    library = hawk.load(hawk.build(source, opt_level=0))
    for n, text in enumerate(texts):
        library[f"k{n}"](u, y)
        assert y.tolist() == [
            [eval(text, {"i": i, "j": j, "m": 9}) for j in range(9)] for i in range(12)
        ], text


def test_a_stencil_smaller_than_its_samples_is_checked():
    with pytest.raises(
        hawk.Error, match=r"20 for axis 0 of 'u', whose length is 20 \(sample 400\)"
    ):
        blur(numpy.zeros((20, 20)), numpy.zeros((21, 20)))


def test_a_stencil_and_a_sum_are_vectorised(module):
    kernels = module("""
    @hawk.kernel
    def total(x: Scalar, s: hawk.Sum[Scalar]):
        s += x * x
    @hawk.kernel
    def differ(u: hawk.Array, y: Mutable[Scalar]):
        i, j = hawk.index(0), hawk.index(1)
        if j < u.shape[1] - 1:
            y = u[i + 1, j] - u[i, j + 1]
    """)
    x = numpy.zeros((4, 4))
    for kernel in (
        kernels.total.for_arguments(x, numpy.zeros(())),
        kernels.differ.for_arguments(x, x),
    ):
        (artifact,) = hawk.build(kernel, host_gcc_flags=["-fopt-info-vec"]).artifacts
        assert any(
            "entry.hpp" in line and "loop vectorized" in line
            for line in artifact.entries["host"].log.splitlines()
        )


def summary_of(x, bins=7):
    results = [numpy.array(start, x.dtype) for start in (5, 10**9, -(10**9))] + [
        numpy.ones(bins, x.dtype)
    ]
    summarise(x, *results)
    return results


@pytest.mark.parametrize("count", [0, 1, 65, 5000, 1_000_003])
@pytest.mark.parametrize("dtype", ["f4", "i4"])
def test_results_of_all_samples_join_what_their_arrays_hold(count, dtype):
    x = RANDOM.normal(3, 100, count).astype(dtype)
    total, least, most, bins = summary_of(x)
    assert_allclose(total, 5 + x.sum(dtype="f8"), 1e-7)
    assert (least, most) == (x.min(initial=10**9), x.max(initial=-(10**9)))
    assert_allclose(bins, [1 - x[i::7].sum(dtype="f8") for i in range(7)], 1e-4)


@pytest.mark.parametrize("bins", [7, 100_000])
def test_a_sum_is_the_same_for_any_number_of_threads(monkeypatch, bins):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("there is one core")
    x, seen = RANDOM.normal(size=3_000_000).astype("f4") ** 9, set()
    for threads in "1", "2", "2", "2":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        seen.add(b"".join(each.tobytes() for each in summary_of(x, bins)))
    assert len(seen) == 1


def test_a_least_passes_over_nan():
    total, least, most, _ = summary_of(numpy.array([2, numpy.nan, 1], "f4"))
    assert (numpy.isnan(total), least, most) == (True, 1, 2)


def test_rows_meet_vectors_and_additions_are_not_lost():
    @hawk.kernel
    def gather(
        v: Vector[3],
        rows: Mutable[Array],
        mixed: Mutable[Array],
        mean: Sum[Vector[3]],
        low: Min[Vector[3]],
    ):
        rows[hawk.index() % 2] += v
        mixed[0, 0] += 1
        mixed[1] = (1, 2, 3)
        mean += v
        mean[0] -= 1
        low = min(low, v)

    v = RANDOM.integers(-9, 9, (400_000, 3)).astype("f8")
    rows, mixed, mean, low = (
        numpy.zeros((2, 3)),
        numpy.zeros((2, 3)),
        numpy.zeros(3),
        numpy.zeros(3),
    )
    gather(v, rows, mixed, mean, low)
    assert_array_equal(rows, [v[::2].sum(0), v[1::2].sum(0)])
    assert_array_equal(mixed, [[len(v), 0, 0], [1, 2, 3]])
    assert_array_equal([mean, low], [v.sum(0) - [len(v), 0, 0], v.min(0)])
    with pytest.raises(hawk.Error, match="not as long as the vector that it meets: 4 for 'rows'"):
        gather(v, numpy.zeros((2, 4)), mixed, mean, low)


def test_slices_of_a_whole_array_are_pythons():
    @hawk.kernel
    def window(start: Scalar, stop: Scalar, x: Array):
        return sum(x[start:stop]) + 100 * len(x[:stop]) + 10_000 * len(x[start:])

    x, bounds = numpy.arange(1, 6), numpy.arange(-7, 8)
    expected = [
        [sum(x[i:j]) + 100 * len(x[:j]) + 10_000 * len(x[i:]) for j in bounds] for i in bounds
    ]
    assert_array_equal(window(bounds[:, None], bounds, x), expected)


def philox(key, counter):
    """As its paper gives it."""
    keys, words = [key & 0xFFFFFFFF, key >> 32], [counter >> 32 * i & 0xFFFFFFFF for i in range(4)]
    for _ in range(10):
        (high, low), (other_high, other_low) = (
            divmod(each, 2**32) for each in (0xD2511F53 * words[0], 0xCD9E8D57 * words[2])
        )
        words = [other_high ^ words[1] ^ keys[0], other_low, high ^ words[3] ^ keys[1], low]
        keys = [(keys[0] + 0x9E3779B9) % 2**32, (keys[1] + 0xBB67AE85) % 2**32]
    return words


def shock(seed):
    return hawk.normal(seed, 5)


@hawk.kernel
def draw(seed: Param[int], like: Scalar):
    return hawk.uniform(seed, 5) + like, shock(seed)


def test_random_numbers_are_philoxs_and_normal():
    assert philox(0, 0) == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    seed, count = 2**40 + 3, 400_000
    uniform, normal = draw(seed, numpy.zeros(count))
    for index in 0, 1, count - 1:
        high, low, *_ = philox(seed, (5 << 64) + index)
        assert uniform[index] == (high << 21 | low >> 11) / 2**53
    short_uniform, short_normal = draw(seed, numpy.zeros(count, "f4"))
    assert_array_equal(short_uniform, numpy.floor(uniform * 2**24) / 2**24)
    assert_allclose(short_normal, normal, atol=0.01)
    assert_allclose([(normal**power).mean() for power in (1, 2, 3, 4)], [0, 1, 0, 3], atol=0.04)
    assert_allclose(
        [(normal < limit).mean() for limit in (-2, -1, 0.5)],
        [0.02275, 0.15866, 0.69146],
        atol=0.002,
    )
    assert abs(numpy.corrcoef([uniform, normal, normal**2])[0, 1:]).max() < 0.005


@hawk.kernel
def count(total: Sum[Scalar]):
    total += hawk.index(0) + 10 * hawk.index(1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda y: count(y), "no axis 0 in samples of 0 dimensions"),
        (lambda y: count(y, samples=-1), "is no number of samples"),
        (lambda y: count(y.astype("i2"), samples=(1, 1)), "32 or 64 bits"),
        (lambda y: count(numpy.zeros(2), samples=(1, 1)), "is one result of the shape"),
        (lambda y: blur(u := numpy.zeros((3, 3)), u), "'out' overlaps 'u'"),
        (lambda y: blur(y, numpy.zeros((3, 3))), "needs at least one dimension"),
        (lambda y: blur(u := numpy.zeros((3, 3)), u + 0, samples=9), r"samples is \(9,\), but"),
        (lambda y: look_up(y.astype("i8"), numpy.zeros(3)), "1 dimension cannot take 2 indices"),
    ],
)
def test_a_bad_call_is_explained(call, message):
    with pytest.raises(hawk.Error, match=message):
        call(numpy.zeros(()))


def test_a_bundle_takes_samples_and_a_search_takes_whole_arrays(ws):
    total = numpy.zeros((), "i8")
    hawk.build(count.for_arguments(total, samples=(1, 1)), "out")
    hawk.load("out")["count"](total, samples=(3, 2))
    assert total == 36
    with pytest.raises(hawk.exc.UsageError, match="give their number as `samples`"):
        hawk.load("out")["count"](total)
    options = {"tunables": {"unroll": [1, 2]}, "autotune_log_level": 0}
    tuned = hawk.tune(count, [total], samples=(3, 2), **options)
    assert (total, [each.dropped for each in tuned.trials]) == (36, [None, None])
    table, places = RANDOM.random((5, 6)).T, numpy.arange(6)[::-1]
    tuned = hawk.tune(
        look_up, [places, table], expected={"result": look_up(places, table)}, **options
    )
    assert [each.dropped for each in tuned.trials] == [None, None]


def test_the_same_in_cpp():
    source = """#include <hawk/kernel.hpp>
    HAWK_KERNEL(k, hawk::Sample<2> sample, hawk::Stencil<Real, 2> u,
                hawk::Strided<hawk::Half> weight, hawk::Sum<hawk::ArrayView<int, 1>> counts,
                hawk::Max<Real> most, hawk::Mutable<Real> y) {
      y = (sample.index(1) > 0 ? u.near(0, -1) : u[0][0]) * weight.value;
      counts[sample.index(0)] += 2;
      most.include(y);
    }"""
    k, u = hawk.load(hawk.build(source, static_shapes=True))["k"], RANDOM.random((4, 90))
    weights, counts, most, y = (
        numpy.arange(90, dtype="f2"),
        numpy.zeros(4, "i"),
        numpy.zeros(1),
        u * 0,
    )
    k(u, weights, counts, most, y)
    assert_array_equal(y, numpy.roll(u, 1, 1) * weights)
    assert (list(counts), most, k.parameters) == (
        [180] * 4,
        y.max(),
        ["u", "weight", "counts", "most", "y"],
    )


def test_a_chained_comparison_that_begins_with_a_test_for_the_border():
    @hawk.kernel
    def shifted(u: Array, end: Param):
        i = hawk.index()
        return u[i - 1] if 0 <= i - 1 < end else -1.0

    assert list(shifted(numpy.arange(1.0, 9.0), 3, samples=8)) == [-1, 1, 2, 3, -1, -1, -1, -1]


def add_in_helper(counts):
    counts[0, 0] += 1
    return 1


def store_through_row_in_helper(counts):
    row = counts[0]
    row[0] = 1
    return 1


@pytest.mark.parametrize("helper", [add_in_helper, store_through_row_in_helper])
def test_a_helper_cannot_write_to_a_whole_array(helper):
    def k(x: Scalar, counts: Mutable[Array]):
        counts[0, 0] = helper(counts) + x

    with pytest.raises(hawk.exc.TranslationError, match="a helper cannot change"):
        hawk.kernel(k)(numpy.zeros(1), numpy.zeros((2, 2)))
