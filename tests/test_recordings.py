import io
import json
import tarfile

import numpy as np
import pytest
import soundfile
from gnuradio import kernelsense as ks
from support import DATA, RATE, files_under, index, messages, needs_data

DATATYPES = [
    f"{c}{t}{e}"
    for c in "cr"
    for t in ("f32", "f64", "i32", "i16", "u32", "u16")
    for e in ("_le", "_be")
] + ["ci8", "cu8", "ri8", "ru8"]


def write_sigmf(stem, data, datatype="cf32_le", captures=({"core:sample_start": 0},), **header):
    meta = {
        "global": {"core:datatype": datatype, "core:sample_rate": 1e6} | {
            f"core:{k}": v for k, v in header.items()
        },
        "captures": captures,
    }
    stem.with_suffix(".sigmf-meta").write_text(json.dumps(meta))
    stem.with_suffix(".sigmf-data").write_bytes(data)
    return stem.with_suffix(".sigmf-meta")


def archive_of(meta):
    with tarfile.open(meta.with_suffix(".sigmf"), "w") as archive:
        for path in (meta, meta.with_suffix(".sigmf-data")):
            archive.add(path, f"r/{path.name}")
    return meta.with_suffix(".sigmf")


@pytest.mark.parametrize("datatype", DATATYPES)
def test_every_sigmf_type_has_its_full_scale_at_one(datatype, tmp_path, rng):
    kind, bits = datatype[1], int(datatype[2:].split("_")[0])
    values = rng.uniform(-0.99, 0.99, (500, 3, 2 if datatype[0] == "c" else 1))
    codes = (
        values
        if kind == "f"
        else np.round(values * 2 ** (bits - 1) + (kind == "u") * (2 ** (bits - 1) - 0.5))
    )
    meta = write_sigmf(
        tmp_path / "r",
        codes.astype(f"{'>' if 'be' in datatype else '<'}{kind}{bits // 8}").tobytes(),
        datatype,
        num_channels=3,
    )
    for path in (meta, meta.with_suffix(".sigmf-data"), archive_of(meta)):
        np.testing.assert_allclose(
            ks.read_recording(path, channel=1).samples.view(np.float32),
            values[:, 1].ravel(),
            atol=2.0**-bits + 2e-7,
        )


def test_every_route_scales_alike(tmp_path, rng):
    codes = rng.integers(-32768, 32768, (1000, 2), np.int16)
    expected = (codes / np.float32(32768)).view(np.complex64).ravel()
    codes.tofile(tmp_path / "r.CS16")
    np.save(tmp_path / "r.npy", expected.astype(complex))
    for name, subtype in (("r.wav", "PCM_16"), ("24.wav", "PCM_24"), ("r.flac", "PCM_16")):
        soundfile.write(tmp_path / name, codes, 48000, subtype)
    soundfile.write(tmp_path / "rf64.wav", codes, 48000, format="RF64")
    for path in tmp_path.iterdir():
        assert np.array_equal(ks.read_recording(path, sample_rate=48000).samples, expected), path
    assert np.array_equal(ks.read_recording(tmp_path / "r.wav", channel=1).samples, expected.imag)


@needs_data
def test_files_as_their_recorders_wrote_them():
    for path in files_under("formats/"):
        entry = index()[path]
        bare = path.endswith((".bin", ".dat", ".cs16"))
        given = (
            {
                "format": entry["format"],
                "sample_rate": entry["sample_rate"],
                "center_frequency": entry["center_frequency"],
            }
            if bare
            else {}
        )
        r = ks.read_recording(DATA / path, **given)
        assert (len(r.samples), r.sample_rate, r.center_frequency) == (
            entry["samples"],
            entry["sample_rate"],
            entry["center_frequency"],
        ), path
        zero, scale = {"cu8": (127.5, 128), "ci16": (0, 32768)}.get(
            entry.get("sample_format") or entry["format"], (0, 1)
        )
        np.testing.assert_allclose(
            r.samples[:4].view(np.float32),
            (np.ravel(entry["first_samples"]) - zero) / scale,
            rtol=1e-6,
        )


@pytest.mark.parametrize("name", ["r.ci16", "r.wav", "r.npy", "r.sigmf"])
def test_a_truncated_file_is_read_to_its_last_whole_sample(name, tmp_path, rng):
    codes = rng.integers(-999, 999, (9000, 2), np.int16)
    codes.tofile(tmp_path / "r.ci16")
    soundfile.write(tmp_path / "r.wav", codes, 1_000_000)
    np.save(tmp_path / "r.npy", codes.astype(np.float32).view(np.complex64).ravel())
    archive_of(write_sigmf(tmp_path / "r", codes.tobytes(), "ci16_le"))
    whole = ks.read_recording(tmp_path / name, sample_rate=1e6).samples
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:20_001])
    with pytest.warns(UserWarning, match="truncated"):
        part = ks.read_recording(tmp_path / name, sample_rate=1e6).samples
    assert 2000 < len(part) <= 5000 and np.array_equal(part, whole[: len(part)])


@pytest.mark.parametrize(
    "name, options, words",
    [
        ("r.bin", {"sample_rate": 1}, "--format"),
        ("r.cu8", {}, "--rate"),
        ("r.cu8", {"format": "cu9"}, "cu9"),
        ("r.cu8", {"sample_rate": 0}, "above 0"),
    ],
)
def test_nothing_is_guessed(name, options, words, tmp_path):
    (tmp_path / name).write_bytes(bytes(64))
    with pytest.raises(ValueError, match=words):
        ks.read_recording(tmp_path / name, **options)


@pytest.mark.parametrize(
    "header",
    [
        {"num_channels": 10**9},
        {"sample_rate": 1e300},
        {"sample_rate": "fast"},
        {"dataset": "../r"},
        {"trailing_bytes": -1},
    ],
)
def test_metadata_past_the_limits_is_refused(header, tmp_path):
    with pytest.raises(ValueError):
        ks.read_recording(write_sigmf(tmp_path / "r", bytes(64), **header))


def test_noise_from_another_rate_is_refused(atsc, atsc_template, tmp_path):
    with pytest.raises(ValueError, match="1000000 S/s.*10762237"):
        ks.sense(
            atsc, atsc_template, ks.read_recording(write_sigmf(tmp_path / "r", atsc.tobytes()))
        )


def test_captures_become_breaks_for_the_function_and_the_source_block(atsc, tmp_path):
    captures = [
        {"core:sample_start": 0, "core:frequency": 5e8, "core:datetime": "2024-01-01T00:00:00Z"},
        {
            "core:sample_start": 2500,
            "core:frequency": 5e8,
            "core:datetime": "2024-01-01T00:00:00.0025Z",
        },
        {
            "core:sample_start": 4500,
            "core:frequency": 5e8,
            "core:datetime": "2024-01-01T00:01:00Z",
            "core:header_bytes": 3,
        },
        {"core:sample_start": 6500},
    ]
    meta = write_sigmf(
        tmp_path / "r",
        atsc[:4500].tobytes() + b"hdr" + atsc[4500:9000].tobytes(),
        captures=captures,
    )
    recording, template = ks.read_recording(meta), ks.learn(atsc, 1e6)
    assert np.array_equal(recording.samples, atsc[:9000])
    decisions = ks.sense(recording, template, "white", window=1000)
    assert list(np.flatnonzero(decisions.state == "invalid")) == [4, 6]
    assert decisions.time[5] == pytest.approx(1704067260.0005, abs=1e-6)
    found = messages(ks.recording_source(meta), ks.sensor_c(template, "white", 1e6, window=1000))
    assert [(m["state"], m["time"], m["frequency"]) for m in found] == list(
        zip(decisions.state, decisions.time, decisions.frequency)
    )


@pytest.mark.filterwarnings("ignore:.*truncated")
@pytest.mark.parametrize("name", ["t.kst", "r.sigmf-meta", "r.sigmf", "r.wav", "r.npy"])
def test_mutated_files_end_in_clean_errors(name, atsc, tmp_path, rng):
    ks.learn(atsc[:4096], RATE, method="kftm", frames=4).save(tmp_path / "t.kst")
    captures = [
        {
            "core:sample_start": 10 * i,
            "core:frequency": 1e8,
            "core:datetime": "2024-01-01T00:00:00.5Z",
            "core:global_index": 20 * i,
        }
        for i in range(2)
    ]
    archive_of(write_sigmf(tmp_path / "r", atsc[:64].tobytes(), captures=captures, num_channels=1))
    soundfile.write(tmp_path / "r.wav", atsc[:64].view(np.float32).reshape(-1, 2) / 9, 48000)
    np.save(tmp_path / "r.npy", atsc[:64])
    path, refused = tmp_path / name, 0
    original = path.read_bytes()
    for _ in range(400):
        data = io.BytesIO(original)
        for _ in range(rng.integers(1, 4)):
            data.seek(int(rng.integers(min(len(original), rng.choice([60, 600, 10**6])))))
            data.write(rng.choice([rng.bytes(1), b"9", b"-", b"e99", b"\xff\xff\xff\x7f"]) or b"\0")
        path.write_bytes(
            data.getvalue()[: None if rng.random() < 0.8 else rng.integers(len(original))]
        )
        try:
            (
                ks.Template.load(path)
                if name == "t.kst"
                else ks.read_recording(path, sample_rate=1 if name == "r.npy" else None).samples
            )
        except ValueError:
            refused += 1
    assert refused > 40
