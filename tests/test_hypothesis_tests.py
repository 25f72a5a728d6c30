import numpy as np
import pytest
import reference
from gnuradio import kernelsense as ks
from scipy import optimize, stats
from support import ar1, assert_rate

K = ks.Kernel
KERNELS = [K.linear(), K.polynomial(2, 1), K.gaussian(0.4), K.chi2(1)]
TWO_SAMPLE = ["mmd", "mmd_biased", "mmd_linear_time", "kfda", "hotelling", "kdr", "kcd"]
INDEPENDENCE = ["hsic", "kcca", "nocco"]


def p_value(statistic, x, y, **options):
    return (ks.independence_test if statistic in INDEPENDENCE else ks.two_sample_test)(
        x, y, statistic=statistic, **options
    ).p_value


@pytest.mark.parametrize("sizes", [(30, 47), (170, 120)])
@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
def test_two_sample_statistics_match_their_formulas(kernel, sizes, rng):
    x, y = rng.random((sizes[0], 5)), rng.random((sizes[1], 5)) * 1.3
    k = reference.gram(kernel, np.r_[x, y], np.r_[x, y])
    n1, pairs = len(x), np.arange(0, min(sizes) - 1, 2)
    terms = (
        k[pairs, pairs + 1]
        + k[n1 + pairs, n1 + pairs + 1]
        - k[pairs, n1 + pairs + 1]
        - k[pairs + 1, n1 + pairs]
    )
    kfda, d1, d2 = reference.kfda(k, n1, 0.003)
    expected = {
        "mmd": reference.mmd(k, n1, True),
        "mmd_biased": reference.mmd(k, n1, False),
        "mmd_linear_time": len(k) * terms.mean(),
        "kfda": kfda,
    }
    for statistic, value in expected.items():
        for found in (
            ks.two_sample_test(
                x, y, statistic=statistic, kernel=kernel, gamma=0.003, calibration="limit"
            ),
            ks.two_sample_test(
                k, n1, statistic=statistic, kernel="precomputed", gamma=0.003, calibration="limit"
            ),
        ):
            assert found.statistic == pytest.approx(value, rel=1e-6)
    assert (found.details["d1"], found.details["d2"]) == pytest.approx((d1, d2), rel=1e-6)


def test_linear_kfda_tends_to_hotelling(rng):
    x, y = rng.standard_normal((300, 6)), rng.standard_normal((200, 6)) + 0.2
    t2 = reference.hotelling(x, y)
    found = ks.two_sample_test(
        np.c_[x, x[:, 0], np.ones(300)],
        np.c_[y, y[:, 0], np.ones(200)],
        statistic="hotelling",
        calibration="limit",
    )
    assert (found.statistic, found.p_value) == pytest.approx((t2, stats.chi2.sf(t2, 6)))
    assert ks.two_sample_test(
        x, y, statistic="kfda", kernel=K.linear(), gamma=1e-10
    ).statistic == pytest.approx((t2 - 6) / np.sqrt(12))


@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
def test_kcd_uses_the_weights_of_a_one_class_svm(kernel, rng):
    from sklearn.svm import OneClassSVM

    x, y = rng.random((60, 3)), rng.random((45, 3)) + 0.2
    weights = []
    for sample in (x, y):
        svm = OneClassSVM(kernel="precomputed", nu=0.3, tol=1e-9).fit(
            reference.gram(kernel, sample, sample)
        )
        weights.append(
            np.bincount(svm.support_, svm.dual_coef_[0], len(sample)) / svm.dual_coef_.sum()
        )
    difference = np.r_[weights[0], -weights[1]]
    expected = difference @ reference.gram(kernel, np.r_[x, y], np.r_[x, y]) @ difference
    assert ks.two_sample_test(
        x, y, statistic="kcd", kernel=kernel, nu=0.3
    ).statistic == pytest.approx(expected, rel=1e-4)


def test_kdr_is_the_maximum_likelihood_and_estimates_the_divergence(rng):
    x, y = rng.standard_normal((20, 2)), rng.standard_normal((25, 2)) + 0.7
    at_x, at_y = (reference.gram(K.gaussian(1), sample, np.r_[x, y]) for sample in (x, y))
    best = optimize.minimize(
        lambda t: np.mean(at_y @ t) - 1 - np.mean(np.log(at_x @ t)),
        np.full(45, 0.1),
        bounds=[(1e-12, None)] * 45,
        tol=1e-12,
    )
    assert ks.two_sample_test(
        x, y, statistic="kdr", kernel=K.gaussian(1)
    ).statistic == pytest.approx(-best.fun, abs=1e-3)
    found = ks.two_sample_test(
        rng.normal(0, 1, 1500),
        rng.normal(0, 2, 1500),
        statistic="kdr",
        kernel=K.gaussian(1),
        resamples=9,
    )
    assert found.statistic == pytest.approx(np.log(2) + 1 / 8 - 1 / 2, abs=0.06)


@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
def test_independence_statistics_match_their_formulas(kernel, rng):
    x = rng.random((150, 3))
    y = x[:, :2] ** 2 + rng.random((150, 2))
    k_x, k_y = reference.gram(kernel, x, x), reference.gram(kernel, y, y)
    singular = np.linalg.svd(reference.cross_correlation(k_x, k_y, 0.002), compute_uv=False)
    expected = {
        "hsic": np.trace(reference.centred(k_x) @ reference.centred(k_y)) / 150**2,
        "kcca": singular[0],
        "nocco": np.sum(singular**2),
    }
    for statistic, value in expected.items():
        for found in (
            ks.independence_test(x, y, statistic=statistic, kernel=kernel, gamma=0.002),
            ks.independence_test(k_x, k_y, statistic=statistic, kernel="precomputed", gamma=0.002),
        ):
            assert found.statistic == pytest.approx(value, rel=1e-6) and found.p_value < 0.01


@pytest.mark.parametrize("statistic", TWO_SAMPLE + INDEPENDENCE)
@pytest.mark.repetitive
def test_every_default_holds_its_level_and_has_power(statistic, rng):
    sizes = (60, 60 if statistic in INDEPENDENCE else 45)
    assert_rate(
        sum(
            p_value(statistic, *(rng.standard_normal((n, 3)) for n in sizes)) <= 0.05
            for _ in range(400)
        ),
        400,
        0.05,
    )
    x = rng.standard_normal((300, 3))
    assert p_value(statistic, x, x**2 + rng.standard_normal((300, 3))) <= 0.01


@pytest.mark.parametrize(
    "statistic, calibration",
    [
        (s, c)
        for s in ("mmd", "mmd_biased", "kfda", "hsic")
        for c in ("spectrum", "moments", "bootstrap", "permutation")
    ]
    + [("hotelling", "limit"), ("nocco", "moments")],
)
def test_every_calibration_holds_its_level_on_independent_vectors(statistic, calibration, rng):
    rejected = sum(
        p_value(statistic, *rng.standard_normal((2, 100, 2)), calibration=calibration, resamples=99)
        <= 0.05
        for _ in range(400)
    )
    assert_rate(rejected, 400, 0.05)


@pytest.mark.parametrize(
    "statistic, count",
    [("mmd", 200), ("hotelling", 200), ("mmd_linear_time", 200)]
    + [pytest.param(s, 1000, marks=pytest.mark.long) for s in TWO_SAMPLE + INDEPENDENCE],
)
@pytest.mark.parametrize("memory", [0, 0.3, 0.6, 0.9])
@pytest.mark.repetitive
def test_defaults_hold_their_level_on_correlated_vectors(memory, statistic, count, rng):
    rejected = sum(
        p_value(statistic, ar1(500, 8, memory, rng), ar1(500, 8, memory, rng)) <= 0.05
        for _ in range(count)
    )
    print(f"{statistic} at memory {memory}: rejects {rejected / count:.3f}")
    if count < 1000:
        assert rejected <= stats.binom.ppf(0.99, count, 0.1 if memory else 0.07)
    else:
        assert rejected <= 100 if memory else 30 <= rejected <= 70


def test_mmd_keeps_its_power_on_correlated_vectors(rng):
    assert (
        sum(
            p_value("mmd", ar1(500, 8, 0.6, rng), ar1(500, 8, 0.6, rng) + 0.35) <= 0.05
            for _ in range(100)
        )
        >= 90
    )


@pytest.mark.parametrize("statistic", TWO_SAMPLE + INDEPENDENCE)
def test_scale_changes_nothing_and_equal_vectors_show_nothing(statistic, rng):
    x, y = rng.standard_normal((2, 50, 3))
    assert (
        p_value(statistic, x, y)
        == pytest.approx(p_value(statistic, x * 1e4, y * 1e4))
        == pytest.approx(p_value(statistic, x / 1e4, y / 1e4))
    )
    assert p_value(statistic, np.full((20, 2), 0.1), np.full((20, 2), 0.1)) == 1


@pytest.mark.parametrize(
    "options, words",
    [
        ({"statistic": "t"}, "mmd_biased"),
        ({"calibration": "guess"}, "permutation"),
        ({"statistic": "kcd", "calibration": "limit"}, "blocks"),
        ({"gamma": 0}, "gamma"),
        ({"x": np.ones((1, 2))}, "at least 2"),
        ({"x": np.ones((9, 3))}, "columns"),
        ({"x": np.full((9, 2), np.nan)}, "NaN"),
        ({"x": np.ones((20_000, 2))}, "16384"),
        ({"x": np.tri(9), "y": 4, "kernel": "precomputed"}, "symmetric"),
        ({"x": np.eye(9), "y": 30, "kernel": "precomputed"}, "at least 2"),
        ({"x": np.eye(9)[:4], "y": np.eye(9)[4:], "statistic": "hotelling"}, "kfda"),
    ],
)
def test_bad_arguments_are_named(options, words):
    with pytest.raises(ValueError, match=words):
        ks.two_sample_test(**{"x": np.eye(9, 2), "y": np.eye(9, 2)} | options)
