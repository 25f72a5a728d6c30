"""Every plot shows its data."""

import json

import numpy as np
import pytest
from gnuradio.kernelsense import waveforms
from gnuradio.kernelsense.cli.main import main
from matplotlib import image
from matplotlib.figure import Figure

pytestmark = pytest.mark.unsanitized


@pytest.fixture
def drawn(tmp_path, monkeypatch):
    """Runs a command, and returns the figures that it saved."""
    monkeypatch.chdir(tmp_path)
    figures, save = [], Figure.savefig
    monkeypatch.setattr(
        Figure, "savefig", lambda self, *a, **k: (save(self, *a, **k), figures.append(self))
    )

    def run(line):
        assert main(line.split()[0], line.split()[1:]) == 0
        return figures

    return run


def assert_shows_its_data(axes):
    """Most points of each line and bar are in view, and together they fill much of it."""
    groups = [line.get_xydata() for line in axes.lines if line.get_transform() is axes.transData]
    groups += [np.reshape(shown.get_extent(), (2, 2)).T for shown in axes.images]
    groups += [bar.get_bbox().get_points() for bars in axes.containers for bar in bars]
    places = [(axes.transData - axes.transAxes).transform(points) for points in groups]
    inside = [p[((p > -0.01) & (p < 1.01)).all(axis=1)] for p in places]
    assert places and all(len(seen) >= len(p) / 2 for seen, p in zip(inside, places))
    assert np.ptp(np.concatenate(inside), axis=0).min() > 0.4
    assert axes.get_xlabel()


@pytest.mark.parametrize("frequency", ["", "--frequency 868M"])
@pytest.mark.parametrize("name", ["changes", "segment"])
def test_a_spectrogram_shows_the_burst_at_its_time_and_frequency(name, frequency, drawn, rng):
    air = waveforms.white_noise(400_000, rng)
    air[200_000:300_000] += 9 * waveforms.shifted(np.ones(100_000), 0.25)
    air.tofile("air.cf32")
    (axes,) = drawn(f"{name} air.cf32 --rate 2M {frequency} --plot p.png")[0].axes
    assert_shows_its_data(axes)
    picture = image.imread("p.png")

    def brightness(seconds, megahertz):
        place = axes.transData.transform((seconds, megahertz + (868 if frequency else 0)))
        x, y = place / axes.figure.bbox.size * picture.shape[1::-1]
        return picture[-int(y) - 2 : -int(y) + 2, int(x) - 2 : int(x) + 2, 1].max()

    assert (
        brightness(0.125, 0.51) > 0.8 > 0.5 > max(brightness(0.05, 0.51), brightness(0.125, -0.5))
    )
    marks = [segment[0, 0] for segment in axes.collections[0].get_segments()]
    assert marks == pytest.approx([0.1, 0.15], abs=1e-3)


@pytest.mark.parametrize("columns", [1, 3, 40])
@pytest.mark.parametrize("name", ["changes", "segment"])
def test_a_table_far_from_zero_fills_its_plot(name, columns, drawn, rng):
    np.save(
        "t.npy", 5000 + rng.standard_normal((600, columns)) + 9 * (np.arange(600) > 300)[:, None]
    )
    (axes,) = drawn(f"{name} t.npy")[0].axes
    assert_shows_its_data(axes)
    assert len(axes.collections[0].get_segments()) >= 1


@pytest.mark.parametrize(
    "line, panels",
    [("demo", 2), ("evaluate --trials 100 --window 1024 --method spectral --method ftm", 3)],
)
def test_each_panel_shows_its_data(line, panels, drawn):
    (figure,) = drawn(line)
    assert len(figure.axes) == panels
    for axes in figure.axes:
        assert_shows_its_data(axes)


@pytest.mark.long
def test_a_reduced_run_of_the_papers(drawn, tmp_path):
    for figure in drawn("evaluate --papers --trials 60 -o ."):
        assert_shows_its_data(figure.axes[0])
    numbers = json.loads((tmp_path / "numbers.json").read_text())
    assert len(list(tmp_path.glob("*.png"))) == len(numbers) == 13
    needed = numbers["kftm-figure-1"]["needed_snr_db_in_4_ms"]
    assert needed["spectral"] < needed["kftm-2"] - 3
    assert numbers["tutorial-figure-5"]["ratio"] == pytest.approx(
        numbers["tutorial-figure-5"]["closed_form_ratio"], rel=1e-4
    )


@pytest.mark.parametrize("name", ["changes", "segment"])
def test_a_spectrogram_centres_a_tone_on_its_frequency_and_leaves_nan_blank(name, drawn, rng):
    air = waveforms.white_noise(400_000, rng) + 9 * waveforms.shifted(np.ones(400_000), 0.25)
    air[300_000:] = np.nan
    air.astype(np.complex64).tofile("air.cf32")
    (shown,) = drawn(f"{name} air.cf32 --rate 2M")[0].axes[0].images
    levels, (low, high) = shown.get_array(), shown.get_extent()[2:]
    assert low + (levels[:, 0].argmax() + 0.5) * (high - low) / len(levels) == pytest.approx(0.5)
    assert levels.mask.mean() == pytest.approx(0.25, abs=0.01)


def test_values_between_gaps_and_columns_in_small_units_show(drawn, rng):
    series = rng.standard_normal((400, 1))
    series[::2] = np.nan
    np.save("gaps.npy", series)
    np.save("units.npy", rng.standard_normal((400, 9)) * 10.0 ** np.arange(9))
    drawn("segment gaps.npy")
    gaps, units = (figure.axes[0] for figure in drawn("segment units.npy"))
    assert gaps.lines[0].get_marker() == "."
    assert units.images[0].get_array().std(axis=1).min() > 0.15 * np.ptp(units.images[0].get_clim())
