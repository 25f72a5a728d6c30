import itertools
import json
import subprocess
import sys

import numpy as np
import pytest
import reference
import soundfile
from gnuradio import kernelsense as ks
from gnuradio.kernelsense.bench.measure import peak_megabytes
from scipy import signal
from support import DATA, ar1, command, files_under, index, json_lines, needs_data, real

K = ks.Kernel


def cost(k, cuts):
    edges = [0, *cuts, len(k)]
    return sum(k[a:b, a:b].trace() - k[a:b, a:b].sum() / (b - a) for a, b in zip(edges, edges[1:]))


@pytest.mark.parametrize("min_size", [1, 2, 3])
@pytest.mark.parametrize(
    "kernel", [K.linear(), K.polynomial(3), K.gaussian(0.5), K.chi2(1)], ids=repr
)
def test_the_search_matches_brute_force(kernel, min_size, rng):
    for _ in range(4):
        x = rng.random((12, 2)) + rng.random((4, 2)).repeat(3, axis=0)
        k = reference.gram(kernel, x, x)
        costs = {
            c: cost(k, c)
            for n in range(12)
            for c in itertools.combinations(range(1, 12), n)
            if min(np.diff([0, *c, 12])) >= min_size
        }
        for count in (1, 2, 3):
            assert costs[
                tuple(ks.segment(x, kernel=kernel, cuts=count, min_size=min_size))
            ] == pytest.approx(min(v for c, v in costs.items() if len(c) == count))
        for penalty in (0.05, 0.3, 1):
            found = tuple(ks.segment(x, kernel=kernel, penalty=penalty, min_size=min_size))
            assert costs[found] + penalty * len(found) == pytest.approx(
                min(v + penalty * len(c) for c, v in costs.items())
            )


@pytest.mark.parametrize("min_size", [1, 17])
def test_pruning_changes_no_result(min_size, simd_target, rng):
    x = rng.standard_normal((500, 2)) + rng.standard_normal((20, 2)).repeat(25, axis=0)
    sums = np.pad(reference.gram(K.gaussian(2), x, x).cumsum(0).cumsum(1), (1, 0))
    best = [0.0]
    for end in range(1, 501):
        best.append(
            min(
                [
                    best[s] - (sums[end, end] - 2 * sums[s, end] + sums[s, s]) / (end - s) + 1.5
                    for s in range(end - min_size + 1)
                ],
                default=np.inf,
            )
        )
    found = ks.segment(x, kernel=K.gaussian(2), penalty=1.5, min_size=min_size)
    assert cost(reference.gram(K.gaussian(2), x, x), found) + 1.5 * (
        len(found) + 1
    ) == pytest.approx(best[-1] + 500)
    assert ks.segment(x, kernel=K.gaussian(2), cuts=len(found), min_size=min_size) == found


@pytest.mark.parametrize(
    "count, dims",
    [(200, 1), (1000, 1), (1000, 8), (300, 100), pytest.param(30_000, 2, marks=pytest.mark.long)],
)
@pytest.mark.parametrize("memory", [0, 0.5, 0.9])
@pytest.mark.repetitive
def test_stationary_noise_is_not_cut(memory, count, dims, rng):
    uncut = sum(not ks.segment(ar1(count, dims, memory, rng)) for _ in range(100))
    print(f"uncut {uncut}%")
    assert uncut >= 90


@pytest.mark.parametrize("count, dims", [(600, 1), (3000, 32), (120_000, 4)])
def test_changes_of_mean_and_of_spread_are_found_at_any_scale(count, dims, rng):
    x = rng.standard_normal((count, dims))
    cuts = [count // 5 + 3, count // 2 + 1, count * 3 // 4 - 7]
    x[cuts[0] : cuts[1]] += 3
    x[cuts[2] :] *= 4
    x[40] = 60
    found = ks.segment(x)
    assert found == pytest.approx(cuts, abs=8)
    assert ks.segment(x * 1e-3 + 5) == ks.segment(x * 1e3) == found
    assert ks.segment(x, cuts=3) == pytest.approx(cuts, abs=8)


@pytest.mark.parametrize("count", [400, 40_000])
def test_a_trend_is_one_segment_and_its_corner_a_cut(count, rng):
    time, noise = np.arange(count) / count, 0.02 * rng.standard_normal(count)
    assert ks.segment(time + noise) == []
    assert ks.segment(np.minimum(time, 0.6) + noise) == pytest.approx(
        [0.6 * count], abs=0.04 * count
    )


def test_missing_values_shift_no_index_and_odd_input_is_fine(rng):
    x = rng.standard_normal((400, 3)) + 4 * (np.arange(400) >= 250)[:, None]
    x[20:60], x[100:300:7, 0], x[:, 2] = np.nan, np.nan, np.nan
    assert ks.segment(x) == [250]
    assert ks.segment(np.full(100, 0.1)) == ks.segment([1.0]) == ks.segment([1, 2, 3]) == []
    assert ks.segment([0] * 30 + [1] * 30 + [0] * 30) == [30, 60]


def test_histograms_of_2176_bins(rng):
    shapes = rng.dirichlet(np.full(2176, 0.3), 3).repeat(60, axis=0)
    assert ks.segment(
        np.array([rng.multinomial(300, p) for p in shapes]) / 300, kernel=K.chi2()
    ) == [60, 120]


@pytest.mark.unsanitized
def test_a_million_vectors_fit_in_a_gigabyte():
    script = (
        "import numpy as n; from gnuradio import kernelsense as k; x ="
        " n.random.default_rng(0).standard_normal((10**6, 32)); x[333_333:777_777] += 0.5; c ="
        " k.segment(x); assert len(c) == 2 and abs(c[0] - 333_333) + abs(c[1] - 777_777) < 9, c"
    )
    peak = peak_megabytes([sys.executable, "-c", script])
    print("peak MB", peak)
    assert peak < 1000


def matched(truth, found, margin):
    """How many true places have a found one of their own within the margin."""
    left, count = set(found), 0
    for place in sorted(truth):
        if near := sorted((abs(place - f), f) for f in left if abs(place - f) <= margin):
            left.remove(near[0][1])
            count += 1
    return count


def f1(precision, recall):
    return 2 * precision * recall / max(precision + recall, 1e-9)


@needs_data
def test_the_turing_change_point_dataset():
    def covering(truth, found, size):
        true_parts, parts = (list(zip([0, *sorted(c)], [*sorted(c), size])) for c in (truth, found))
        return (
            sum(
                (b - a) * max((min(b, d) - max(a, c)) / (max(b, d) - min(a, c)) for c, d in parts)
                for a, b in true_parts
            )
            / size
        )

    scores = []
    for name, annotators in json.loads((DATA / "series/annotations.json").read_text()).items():
        x = np.array(
            [s["raw"] for s in json.loads((DATA / f"series/{name}.json").read_text())["series"]],
            float,
        ).T
        found, truths = ks.segment(x), [{0, *a} for a in annotators.values()]
        precision = matched(set().union(*truths), [0, *found], 5) / (len(found) + 1)
        scores.append(
            (
                np.mean([covering(a, found, len(x)) for a in annotators.values()]),
                f1(precision, np.mean([matched(t, [0, *found], 5) / len(t) for t in truths])),
            )
        )
        print(name, found)
    print("covering and F1", np.mean(scores, axis=0))
    assert all(np.mean(scores, axis=0) >= (0.74, 0.77))


@needs_data
def test_the_edges_of_real_bursts():
    scores = []
    for path in files_under("bursts/"):
        ranges, features = index()[path]["ranges"], ks.radio_features(real(path), 1)
        found = [features.place(i) for i in ks.segment(features.vectors, kernel=features.kernel)]
        hits = matched(np.ravel(ranges), found, 512)
        outside = [f for f in found if not any(a < f < b for a, b in ranges)]
        false_cuts = len(outside) - matched(np.ravel(ranges), outside, 512)
        scores.append(f1(hits / max(1, hits + false_cuts), hits / (2 * len(ranges))))
        print(path, f"{scores[-1]:.2f}")
    print("F1", np.mean(scores))
    assert np.mean(scores) >= 0.8


def programme(rng, folder, rate=22050):
    """Speech, music and applause by turns, and the seconds at which they join."""

    def speech(count):
        words = " ".join(
            rng.choice(
                "the radio listens for a faint station while people talk about weather music and"
                " distant news".split(),
                200,
            )
        )
        subprocess.run(["espeak-ng", "-w", folder / "speech.wav", words], check=True)
        return soundfile.read(folder / "speech.wav")[0][:count]

    def music(count):
        time = np.arange(rate // 4) / rate
        chords = 220 * 2 ** (
            rng.choice([0, 2, 4, 5, 7, 9, 12], (count // len(time) + 1, 3, 1)) / 12
        )
        return (
            sum(np.sin(2 * np.pi * h * chords * time) / h for h in (1, 2, 3)).sum(axis=1)
            * np.exp(-3 * time)
        ).ravel()[:count]

    def applause(count):
        claps = signal.lfilter([1], [1, -0.99], rng.random(count) < 200 / rate)
        return signal.lfilter([1, -1], [1, -1.2, 0.5], claps * rng.standard_normal(count))

    parts = [
        [speech, music, applause][kind](int(rng.uniform(6, 14) * rate))
        for kind in np.cumsum(rng.integers(1, 3, 12)) % 3
    ]
    soundfile.write(
        folder / "show.wav", np.concatenate([0.1 * part / part.std() for part in parts]), rate
    )
    return np.cumsum([len(part) for part in parts[:-1]]) / rate


@pytest.mark.unsanitized
def test_the_joins_of_a_programme(tmp_path, rng):
    joins = programme(rng, tmp_path)
    times = [
        row["time"]
        for row in json_lines("segment", "show.wav", "--audacity", "labels.txt", cwd=tmp_path)
    ]
    print(f"{matched(joins, times, 0.5)} of {len(joins)} joins in {len(times)} cuts")
    assert matched(joins, times, 0.5) >= 0.9 * len(joins) and len(times) <= 1.5 * len(joins)
    labels = [line.split("\t") for line in (tmp_path / "labels.txt").read_text().splitlines()]
    assert [float(start) for start, _, _ in labels[1:]] == pytest.approx(times, abs=1e-6)


def test_changes_takes_sound_too(tmp_path, rng):
    hiss = rng.standard_normal(40 * 16000)
    hiss[30 * 16000 :] = signal.lfilter([0.4], [1, -0.9], hiss[30 * 16000 :])
    soundfile.write(tmp_path / "hiss.wav", np.c_[hiss, hiss] / 10, 16000)
    assert [
        row["time"] for row in json_lines("changes", "hiss.wav", cwd=tmp_path)
    ] == pytest.approx([30], abs=0.5)


@needs_data
def test_speaker_turns_are_scored():
    """Turns of a few seconds are finer than these features, so the score is printed, not
    required.
    """
    features = ks.audio_features(ks.read_recording(DATA / "series/speech_sample.wav"))
    found = [features.place(i) for i in ks.segment(features.vectors, kernel=features.kernel)]
    turns = [start for start, _ in index()["series/speech_sample.wav"]["ranges"]]
    hits = matched(turns, found, 8000)
    print(
        f"speaker turns: {hits} of {len(turns)} in {len(found)} cuts, F1"
        f" {f1(hits / max(1, len(found)), hits / len(turns)):.2f}"
    )
    assert hits == len(found) > 0


@pytest.mark.unsanitized
def test_the_cuts_of_a_video(tmp_path, rng):
    import cv2

    writer = cv2.VideoWriter(
        str(tmp_path / "film.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 25, (320, 180)
    )
    for length in (30, 45, 25, 40):
        scene = np.full((180, 420, 3), 128, np.uint8)
        for x, y, size, *colour in rng.integers(
            0, [420, 180, 25, 256, 256, 256], (120, 6)
        ).tolist():
            (
                cv2.circle(scene, (x, y), size, colour, -1)
                if size % 2
                else cv2.rectangle(scene, (x, y), (x + size, y + 9), colour, -1)
            )
        for pan in range(length):
            writer.write(scene[:, pan : pan + 320].copy())
    writer.release()
    assert [
        (row["index"], row["time"]) for row in json_lines("segment", "film.avi", cwd=tmp_path)
    ] == [(30, 1.2), (75, 3.0), (100, 4.0)]


SAVED_AS = {
    "plain": lambda rows: "\n".join(",".join(r) for r in rows),
    "german": (
        lambda rows: "Messreihe 2024;;\r\n;;\r\n"
        + "\r\n".join(";".join(r).replace(".", ",") for r in rows)
        + "\r\n;;\r\n"
    ),
    "tabs and blank rows": lambda rows: "\n\n".join("\t".join(r) for r in rows),
    "quoted decimal commas": lambda rows: "\n".join(
        ",".join(f'"{c.replace(".", ",")}"' for c in r) for r in rows
    ),
    "thousands": lambda rows: "\n".join(
        ";".join([*r[:2], f"{float(r[2]):,.1f}" if r[2][:1].isdigit() else r[2]]) for r in rows
    ),
    "no heading": lambda rows: "\n".join(",".join(r) for r in rows[1:]),
}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(form, encoding, tmp_path, rng):
    values = np.c_[rng.normal(0, 1, 60).round(2), rng.normal(1000, 300, 60).round(1)]
    values[0, 0] = values[7, 1] = values[9] = np.nan
    dates = [str(np.datetime64("2024-01-01") + i) for i in range(60)]
    rows = [["date", "°C", "load"]] + [
        [date, *("" if np.isnan(v) else str(v) for v in row)] for date, row in zip(dates, values)
    ]
    (tmp_path / "t.csv").write_text(SAVED_AS[form](rows), encoding, newline="")
    found = ks.table_features(tmp_path / "t.csv")
    np.testing.assert_array_equal(found.vectors, values)
    assert found.labels == dates


@pytest.mark.parametrize(
    "text, values",
    [
        ("level\n1,5\n2,25\n3\n4,5\n", [1.5, 2.25, 3, 4.5]),
        ('x\n1\n""\nNA\n4\n', [1, np.nan, np.nan, 4]),
        ("year,flow\n1871,5\n1872,3\n1874,4\n", [5, 3, 4]),
        ("t,v\na,\nb,#DIV/0!\nc,3\nd,4\ne,5\nAverage,4\n", [np.nan, np.nan, 3, 4, 5]),
        ("who,level\na,-10 dBm\nb,-7.5 dBm\nc,-9 dBm\n", [-10, -7.5, -9]),
        (",0\n0,5.5\n1,3.5\n2,4.5\n", [5.5, 3.5, 4.5]),
        ("year,month,v\n2020,11,5\n2020,12,3\n2021,1,4\n", [5, 3, 4]),
        ("t,v\n,-\na,True\nb,False\nc,True\n", [1, 0, 1]),
        ("0  5.5\n1  3.5\n2  4.5\n", [5.5, 3.5, 4.5]),
        ("Tag;Wert\n01.02.2024;1.234,5\n02.02.2024;987\n03.02.2024;2.000\n", [1234.5, 987, 2000]),
    ],
)
def test_small_tables(text, values, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    np.testing.assert_array_equal(ks.table_features(tmp_path / "t.csv").vectors.ravel(), values)


@pytest.mark.parametrize(
    "text, words",
    [
        ("a,b\n1,2\n3,oops\n5,6\n7,8\n", "line 3.*oops"),
        ("a,b\nx,y\n", "no rows of numbers"),
        ("", "no rows"),
        ('a,b\n1,"1,234"\n5,999\n2,7\n', "line 2.*thousands"),
    ],
)
def test_a_bad_table_names_the_cause(text, words, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(ValueError, match=words):
        ks.table_features(tmp_path / "t.csv")


def test_the_commands_on_radio_tables_and_arrays(tmp_path, rng):
    samples = rng.standard_normal(400_000, np.float32).view(np.complex64)
    samples[64_000:128_000] *= 8
    samples.tofile(tmp_path / "air.cf32")
    for name in ("segment", "changes"):
        rows = json_lines(
            name,
            "air.cf32",
            "--rate",
            "1M",
            "--annotate",
            f"{name}.sigmf-meta",
            "--plot",
            f"{name}.png",
            cwd=tmp_path,
        )
        assert [(row["index"], row["time"]) for row in rows] == [(64_000, 0.064), (128_000, 0.128)]
        assert (
            ks.read_recording(tmp_path / f"{name}.sigmf-meta").metadata["annotations"][-1][
                "core:sample_start"
            ]
            == 128_000
        )
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    series = rng.standard_normal(400) + 6 * (np.arange(400) >= 300)
    np.save(tmp_path / "series.npy", series)
    (tmp_path / "series.csv").write_text(
        "day,value\n" + "".join(f"day {i},{v}\n" for i, v in enumerate(series))
    )
    for name in ("segment", "changes"):
        assert [
            row["index"] for row in json_lines(name, "series.npy", "--plot", "", cwd=tmp_path)
        ] == [300]
        assert "day 300" in command(name, "series.csv", "--plot", "", cwd=tmp_path).stdout
    assert (
        json_lines(
            "changes", "--simulate", "--rate", "2M", "--frequency", "491M", "--duration", "1s"
        )
        == []
    )
