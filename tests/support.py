"""What several test files share."""

import functools
import json
import os
import pathlib
import subprocess
import time

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr
from gnuradio import kernelsense as ks
from gnuradio.kernelsense import waveforms
from scipy import stats

RATE = waveforms.ATSC_RATE
ROOT = pathlib.Path(__file__).resolve().parents[1]
DATA = pathlib.Path(os.environ.get("KERNELSENSE_DATA", ROOT.parent / "shared" / "data"))
needs_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="the real recordings are not here: set KERNELSENSE_DATA"
)


@functools.cache
def index():
    return {entry["path"]: entry for entry in json.loads((DATA / "index.json").read_text())}


def files_under(folder):
    return [path for path in index() if path.startswith(folder)]


def real(path):
    return ks.read_recording(DATA / path, sample_rate=1).samples


def recorded(path):
    """One whose rate is not known is taken to be at 1 MS/s."""
    return ks.read_recording(DATA / path, sample_rate=index()[path]["sample_rate"] or 1e6)


def assert_rate(count, trials, p):
    """Within the two-sided binomial bounds that chance passes once in 10,000 runs."""
    low, high = stats.binom.interval(1 - 1e-4, trials, p)
    assert low <= count <= high, f"{count} of {trials}, where {low:.0f} to {high:.0f} fit {p}"


def share(decisions, state):
    return np.mean(decisions.state == state)


def db(decibels):
    return np.float32(10 ** (decibels / 20))


def added(signal, snr_db, noise):
    signal = np.resize(signal - signal.mean(), len(noise))
    return (noise + signal * db(snr_db) * np.sqrt(noise.var() / signal.var())).astype(noise.dtype)


def trials(signal, count, window, rng, most_offset=10e3 / RATE):
    """Windows from random places, each with its own phase and carrier offset."""
    starts = rng.integers(0, len(signal) - window, count)
    return np.concatenate(
        [
            waveforms.shifted(
                signal[s : s + window], rng.uniform(-1, 1) * most_offset, rng.uniform(0, 2 * np.pi)
            )
            for s in starts
        ]
    )


def band_noise(count, width, rng, center=0.0):
    """Flat over this share of the band, as OFDM is."""
    spectrum = np.fft.fft(waveforms.white_noise(count, rng))
    spectrum[np.abs(np.fft.fftfreq(count) - center) > width / 2] = 0
    return waveforms.unit_power(np.fft.ifft(spectrum))


def ar1(count, dims, memory, rng):
    """Stationary, with unit variance."""
    from scipy import signal

    steps = rng.standard_normal((count + 200, dims))
    return signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], steps, axis=0)[200:]


def tag(offset, key, value):
    return gr.tag_utils.python_to_tag((offset, pmt.intern(key), value, pmt.PMT_F))


def uhd_tags(offset, seconds, rate, frequency):
    """The three tags that usrp_source_impl::work puts on one sample."""
    stamp = pmt.make_tuple(pmt.from_uint64(int(seconds)), pmt.from_double(seconds - int(seconds)))
    return [
        tag(offset, "rx_time", stamp),
        tag(offset, "rx_rate", pmt.from_double(rate)),
        tag(offset, "rx_freq", pmt.from_double(frequency)),
    ]


def source_of(samples, tags=(), repeat=False):
    vlen = samples.shape[1] if samples.ndim == 2 else 1
    make = blocks.vector_source_c if np.iscomplexobj(samples) else blocks.vector_source_f
    return make(samples.ravel(), repeat, vlen, list(tags))


def stored(debug):
    return [ks.to_dict(debug.get_message(i)) for i in range(debug.num_messages())]


def messages(source, *chain, port="decisions", most_items=100_000_000):
    """Runs the blocks in a row, and returns what the last one sent on a port."""
    graph, store = gr.top_block(), blocks.message_debug()
    graph.connect(source, *chain)
    graph.msg_connect(chain[-1], port, store, "store")
    graph.run(most_items)
    return stored(store)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def command(*words, ok=True, **options):
    done = subprocess.run(
        ["kernelsense", *map(str, words)], capture_output=True, text=True, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert (done.returncode == 0) == ok, done.stderr
    return done


def json_lines(*words, **options):
    return [
        json.loads(line, parse_constant=pytest.fail)
        for line in command(*words, "--json", **options).stdout.splitlines()
    ]
