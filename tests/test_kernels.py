import numpy as np
import pytest
import reference
from gnuradio import kernelsense as ks
from gnuradio.kernelsense import waveforms
from support import RATE

K = ks.Kernel
KERNELS = [
    K.linear(),
    K.polynomial(2, 0),
    K.polynomial(2, 1),
    K.polynomial(3, 1),
    K.polynomial(4, 1),
    K.polynomial(5, 0),
    K.gaussian(6),
    K.gaussian(35.4),
    K.chi2(7),
]


def frames(samples):
    samples = samples.astype(complex) - samples.mean()
    return (samples / samples.std()).reshape(-1, 32)


@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
def test_gram_matches_its_formula_at_awkward_sizes(kernel, simd_target, rng):
    for rows, columns, dims in [(1, 1, 1), (7, 33, 5), (50, 17, 67)]:
        x, y = rng.standard_normal((rows, dims)), rng.standard_normal((columns, dims))
        expected = reference.gram(kernel, x, y)
        np.testing.assert_allclose(
            ks.gram(kernel, x, y), expected, atol=1e-12 * abs(expected).max()
        )


def test_single_precision_finds_the_centred_direction_in_every_window(atsc, rng):
    kernel, received = K.gaussian(6), waveforms.white_noise(500 * 1024, rng)
    template = ks.learn(atsc[:4096], RATE, method="kftm", kernel=kernel, centered=True)
    expected = [
        ks.kftm_similarity(kernel, frames(atsc[:4096]), frames(w), centered=True)
        for w in received.reshape(500, -1)
    ]
    np.testing.assert_allclose(
        ks.sense(received, template, "white", window=1024).statistic, expected, atol=2e-3
    )


def test_gaussian_gram_is_exact_far_from_the_origin(rng):
    x = 1e7 + rng.standard_normal((20, 3))
    np.testing.assert_allclose(
        ks.gram(K.gaussian(1), x), reference.gram(K.gaussian(1), x, x), atol=1e-9
    )


@pytest.mark.parametrize("centered", [False, True])
@pytest.mark.parametrize("iq", [False, True])
@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
def test_similarity_is_algorithm_1_on_noise_and_on_signal(kernel, iq, centered, atsc, rng):
    signal = (atsc[:20000] if iq else waveforms.real_if(atsc[:16384])).astype(
        complex if iq else float
    )
    training = signal[: 160 * 32].reshape(-1, 32)
    for strength in (0, 0, 1):
        received = (
            strength * signal[8000 : 8000 + 101 * 32] + waveforms.white_noise(101 * 32, rng, iq)
        ).reshape(-1, 32)
        expected = reference.algorithm_1(kernel, training, received, centered)
        assert ks.kftm_similarity(kernel, training, received, centered=centered) == pytest.approx(
            expected, abs=1e-6
        )


@pytest.mark.parametrize("centered", [False, True])
@pytest.mark.parametrize("iq", [False, True])
def test_folding_many_quadratic_frames_changes_nothing(iq, centered, rng):
    x, y = (
        waveforms.white_noise(n * 2, rng, iq).reshape(-1, 2).astype(complex if iq else float)
        for n in (90, 400)
    )
    kernel = K.polynomial(2, 1)
    assert ks.kftm_similarity(kernel, x, y, centered=centered) == pytest.approx(
        reference.algorithm_1(kernel, x, y, centered), abs=1e-6
    )


@pytest.mark.parametrize("centered", [False, True])
@pytest.mark.parametrize(
    "kernel", [K.linear(), K.polynomial(2, 1), K.polynomial(3, 1), K.gaussian(6)], ids=repr
)
def test_the_detector_runs_algorithm_1_at_unit_power(kernel, centered, atsc, rng):
    template = ks.learn(atsc[:4096], RATE, method="kftm", kernel=kernel, centered=centered)
    received = 5 * (0.3 * atsc[: 4 * 1024] + waveforms.white_noise(4 * 1024, rng))
    expected = [
        reference.algorithm_1(kernel, frames(atsc[:4096]), frames(w), centered)
        for w in received.reshape(4, -1)
    ]
    np.testing.assert_allclose(
        ks.sense(received, template, "white", window=1024).statistic, expected, atol=1e-3
    )


@pytest.mark.parametrize(
    "call, words",
    [
        (lambda: K.polynomial(0), "degree"),
        (lambda: K.polynomial(2, -1), "offset"),
        (lambda: K.gaussian(0), "sigma"),
        (lambda: K.chi2(np.nan), "sigma"),
        (lambda: ks.gram(K.linear(), np.ones((2, 3)), np.ones((2, 4))), "columns"),
        (lambda: ks.gram(K.linear(), [[np.nan]]), "NaN"),
        (lambda: ks.gram(K.linear(), [[1j]]), "real"),
        (lambda: ks.gram("rbf", [[1]]), "Kernel"),
        (
            lambda: ks.kftm_similarity(K.polynomial(60), np.full((2, 2), 1e3), np.ones((2, 2))),
            "overflows",
        ),
    ],
)
def test_bad_arguments_are_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()


@pytest.mark.parametrize("iq", [False, True])
@pytest.mark.parametrize("method", ["mme", "agm"])
def test_the_eigenvalue_baselines_match_their_formulas(method, iq, rng):
    tone = waveforms.shifted(np.ones(1 << 15), 0.11)
    tone = tone if iq else tone.real
    sensor = ks.Sensor(ks.learn(tone, 1, method=method, frame=7), "white", window=700)
    for strength in (0, 1, 30):
        x = strength * tone[:700] + waveforms.white_noise(700, rng, iq)
        frames = (x - x.mean()).reshape(-1, 7).astype(complex)
        values = np.linalg.eigvalsh(frames.conj().T @ frames)
        low = values.min() if method == "mme" else np.exp(np.log(values).mean())
        high = values.max() if method == "mme" else values.mean()
        assert sensor.push(x).statistic == pytest.approx(high / low, rel=2e-3)
    assert sensor.push(tone[:700]).state == "present"  # a singular covariance
