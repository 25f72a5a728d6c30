import json

import numpy as np
import pytest
from gnuradio import kernelsense as ks
from gnuradio.kernelsense.bench import peers
from scipy import integrate, stats
from support import assert_rate, command, json_lines

theory = ks.theory


@pytest.mark.parametrize("iq", [False, True])
def test_the_exact_threshold_holds_for_random_directions(iq, rng):
    directions = rng.standard_normal((50_000, 16)) + 1j * iq * rng.standard_normal((50_000, 16))
    rho = abs(directions[:, 0]) / np.linalg.norm(directions, axis=1)
    assert_rate(np.sum(rho > theory.ftm_threshold(0.01, 16, iq=iq)), 50_000, 0.01)
    assert theory.ftm_p_value(theory.ftm_threshold(1e-9, 16, iq=iq), 16, iq=iq) == pytest.approx(
        1e-9
    )
    assert theory.effective_dimension(rho) == pytest.approx(16, rel=0.03)


def test_the_closed_forms_are_the_papers():
    assert 2 * integrate.quad(lambda rho: theory.ftm_density(rho, 32), 0.3, 1)[0] == pytest.approx(
        theory.ftm_p_value(0.3, 32)
    )
    assert theory.gaussian_density(0.2, 32) == pytest.approx(stats.norm(scale=32**-0.5).pdf(0.2))
    assert theory.gaussian_threshold(0.01, 32) == pytest.approx(stats.norm.isf(0.005) / np.sqrt(32))
    assert (theory.quadratic_dimension(32), theory.quadratic_dimension(32, with_offset=False)) == (
        561,
        528,
    )
    radial = np.sqrt(1 - np.exp(-1))
    for kernel, changes in (
        (ks.Kernel.polynomial(2, 1), (4, 12)),
        (ks.Kernel.gaussian(2), (radial, radial + 2 * np.sqrt(1 - np.exp(-0.5)))),
    ):
        for centered, w in zip((False, True), changes):
            c = 4 * np.sqrt(2) * w / (1e6 * 0.5 - 2 * w)
            assert theory.concentration_bound(
                kernel, 0.1, 10**6, 1, 0.5, centered=centered
            ) == pytest.approx(min(1, 2 * np.exp(-0.02 / (1e6 * c * c))))
            assert theory.concentration_bound(kernel, 0.1, 2, 1, 0.5, centered=centered) == 1


def test_evaluate_ranks_methods_repeatably_and_finds_a_window(tmp_path):
    words = [
        "evaluate",
        "fm",
        "--window",
        1024,
        "--trials",
        100,
        "--uncertainty",
        1,
        "--offset",
        "5k",
        "--multipath",
        "--snr",
        -15,
        "--method",
        "energy",
        "--method",
        "spectral",
    ]
    best, energy = rows = json_lines(*words, cwd=tmp_path)
    assert (
        best["method"] == "spectral"
        and best["needed_snr_db"] < energy["needed_snr_db"] - 3
        and energy["measured_pfa"] > 0.2 > 5 * best["measured_pfa"]
    )
    assert (
        1024
        < json.loads((tmp_path / "kernelsense-evaluation" / "numbers.json").read_text())[
            "window_needed"
        ]
        < 16384
    )
    assert json_lines(*words, cwd=tmp_path) == rows


@pytest.mark.unsanitized
def test_bench_reports_speed_beside_a_peer_and_a_limit():
    small, large = json_lines("bench", "gram, 32 dims, float32")
    assert large["size"] == 10 * small["size"] and large["peer"] in ("NumPy", "scikit-learn")
    assert large["ratio"] == pytest.approx(large["speed"] / large["peer_speed"])
    assert large["time_x10"] == pytest.approx(10 * small["speed"] / large["speed"])
    assert large["limit"] in ("multiply-add", "memory") and large["of_limit"] > 0
    assert "They are: spectral" in command("bench", "nothing", ok=False).stderr


def test_the_sliding_peer_computes_the_mmd(rng):
    x = rng.standard_normal((800, 5)).astype(np.float32)
    found = peers.sliding_mmd(x, 16)[-1][-1]  # its last whole batch ends at vector 736
    k = ks.gram(ks.Kernel.gaussian(10**0.5), x[640:736])
    expected = [
        k[-w:, -w:].mean() + k[:-w, :-w].mean() - 2 * k[-w:, :-w].mean() for w in (1, 2, 4, 8, 16)
    ]
    assert found == pytest.approx(expected, abs=2e-3)
