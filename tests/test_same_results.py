"""Threads and instruction sets change the speed, and nothing else."""

import os
import sys
import threading

import numpy as np
import pytest
from gnuradio import kernelsense as ks
from gnuradio.kernelsense import waveforms
from support import RATE, added, ar1, json_lines

GAUSSIAN = ks.Kernel.gaussian(3)


def sensed(rng, method="spectral", **options):
    signal = waveforms.fm_microphone(1 << 18, 1e6)
    noise = np.convolve(waveforms.white_noise(900_000, rng), [1, 0.4j]).astype(np.complex64)
    air = added(signal, -15, noise[200_000:])
    air[5000] = np.nan
    template = ks.learn(signal, 1e6, method=method)
    found = ks.sense(air, template, noise[:200_000], window=2100, **options)
    return found.start, found.statistic, found.level_db, found.state == "invalid"


def outcome(result):
    return result.statistic, result.p_value


def jumping(rng, count, dims):
    return ar1(count, dims, 0, rng) + 2 * (np.arange(count) > 0.6 * count)[:, None]


FEATURES = {
    "gram": lambda rng, **o: ks.gram(GAUSSIAN, *rng.standard_normal((2, 403, 401)) / 9, **o),
    "similarity": lambda rng, **o: ks.kftm_similarity(
        GAUSSIAN, *rng.standard_normal((2, 700, 31)), **o
    ),
    "spectral": sensed,
    "mme": lambda rng, **o: sensed(rng, "mme", **o),
    "features": lambda rng, **o: ks.spectral_features(waveforms.white_noise(99_999, rng), **o),
    "changes": lambda rng, **o: [
        (c.index, c.statistic) for c in ks.detect_changes(jumping(rng, 900, 700), **o)
    ],
    "segment": lambda rng, **o: ks.segment(jumping(rng, 9000, 3), **o),
    **{
        s: lambda rng, s=s, **o: outcome(
            ks.two_sample_test(*rng.standard_normal((2, 300, 4)), statistic=s, **o)
        )
        for s in ("mmd", "kfda", "kcd")
    },
    **{
        s: lambda rng, s=s, **o: outcome(
            ks.independence_test(*rng.standard_normal((2, 150, 2)), statistic=s, **o)
        )
        for s in ("hsic", "kcca")
    },
}


def result(feature, **options):
    found = np.array(FEATURES[feature](np.random.default_rng(0), **options), float)
    assert found.size
    return found


@pytest.mark.parametrize("feature", FEATURES)
def test_threads_change_no_digit(feature):
    np.testing.assert_array_equal(result(feature, threads=3), result(feature))


@pytest.mark.parametrize("feature", sorted(FEATURES.keys() - {"mme"}))
def test_every_simd_target_agrees(feature, simd_target):
    found = result(feature)
    ks.kernelsense_python.use_simd_target("")
    np.testing.assert_allclose(found, result(feature), rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("threads", [-1, 1.5, "all", 5000])
def test_a_bad_count_of_threads_is_refused(threads):
    with pytest.raises(ValueError, match="threads"):
        ks.gram(GAUSSIAN, np.eye(3), threads=threads)


def test_other_python_threads_run_meanwhile(rng):
    """With forced switches off, the other thread can run only if the call lets go of the lock."""
    x, may_start, ran = rng.standard_normal((1500, 8)), threading.Event(), []
    other = threading.Thread(target=lambda: (may_start.wait(), ran.append(True)))
    other.start()
    options = ks.kernelsense_python.TestOptions()
    before = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        may_start.set()
        ks.kernelsense_python.two_sample_test(x, x, options)
        assert ran
    finally:
        sys.setswitchinterval(before)
        other.join()


def test_single_precision_gram(rng):
    x = rng.standard_normal((70, 33)) + 100
    found = ks.gram(ks.Kernel.gaussian(), x, dtype=np.float32)
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, ks.gram(ks.Kernel.gaussian(), x), atol=1e-5)
    with pytest.raises(ValueError, match="overflows"):
        ks.gram(ks.Kernel.polynomial(8), x, dtype=np.float32)
    with pytest.raises(ValueError, match="dtype"):
        ks.gram(GAUSSIAN, x, dtype=int)


def test_ties_among_permutations_survive_single_precision():
    """Coin flips have an exact permutation law, full of ties."""
    from scipy import stats

    x, y = np.arange(300) < 160, np.arange(300) < 140
    exact = 2 * stats.hypergeom.sf(159, 600, 300, 300)
    found = ks.two_sample_test(x, y, calibration="permutation", resamples=9999).p_value
    assert found == pytest.approx(exact, abs=4 * np.sqrt(exact * (1 - exact) / 9999))


@pytest.mark.unsanitized
def test_the_command_agrees_with_jobs_and_with_generic_volk(atsc, atsc_template, rng, tmp_path):
    added(atsc, -18, waveforms.white_noise(len(atsc), rng)).tofile(tmp_path / "air.cf32")
    atsc_template.save(tmp_path / "tv.kst")
    words = ["sense", "air.cf32", "--rate", RATE, "--template", "tv.kst", "--noise", "white"]
    usual = json_lines(*words, cwd=tmp_path)
    assert json_lines(*words, "--jobs", 2, cwd=tmp_path) == usual
    generic = json_lines(*words, cwd=tmp_path, env=os.environ | {"VOLK_GENERIC": "1"})
    assert [d["statistic"] for d in generic] == pytest.approx(
        [d["statistic"] for d in usual], abs=1e-2
    )
