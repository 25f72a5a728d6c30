"""Every template against every signal of another kind, and against its own kind when harmed."""

import dataclasses
import fractions
import functools

import numpy as np
from gnuradio import kernelsense as ks
from gnuradio.kernelsense import waveforms
from gnuradio.kernelsense.recordings.recording import Mark
from receiver import tone
from scipy import signal
from support import DATA, band_noise, db, recorded

# By kind. Those of one kind are the right answer for each other's templates.
RECORDINGS = {
    "lte": (
        "signals/lte_fdd_796mhz_rtlsdr.cu8",
        "signals/lte_tdd_1890mhz_rtlsdr.cu8",
        "signals/lte_tdd_2360mhz_strong_hackrf.ci8",
    ),
    "wifi": ("signals/wifi_80211n_usrp.ci16",),
    "dmr": ("signals/dmr_control_460mhz_rtlsdr.cf32", "bursts/dmr_call_446mhz_rtlsdr.cf32"),
    "nxdn": ("formats/nxdn48_iq.wav",),
    "gsm": ("air/gsm_broadcast.cf32",),
    "nb-iot": ("air/nbiot_uplink.sigmf-data",),
    "ads-b": ("bursts/adsb_1090mhz.ci16",),
    "sensor": ("bursts/ask_433mhz_rtlsdr.cu8",),
    "remote": ("bursts/remote_ook.ci8",),
    "enocean": ("bursts/enocean_ask.cf32",),
    "homematic": ("bursts/homematic_fsk.ci16",),
    "wm-bus": ("bursts/wmbus_868mhz_rtlsdr.cu8",),
}
WAYS = ("as it is", "echoes", "clipped", "neighbours")
BUILT_IN = {"fm-mic": 1e6, "lte": 7.68e6, "nr": waveforms.NR_RATE} | dict.fromkeys(
    ("atsc", "atsc3", "dvbt-8", "isdbt", "dab", "wifi")
)


@dataclasses.dataclass(frozen=True)
class Signal:
    kind: str
    samples: np.ndarray
    rate: float


def _real(kind, path):
    """From its first burst to its last, with long silences cut short."""
    recording = recorded(path)
    x = np.array(recording.samples)
    x -= np.median(x.real) + 1j * np.median(x.imag)
    gates = x[: len(x) // 1024 * 1024].reshape(-1, 1024)
    power = np.mean(abs(gates) ** 2, axis=1)
    is_on = np.convolve(power > 0.03 * np.quantile(power, 0.99), np.ones(3), "same") > 0
    return Signal(kind, waveforms.unit_power(gates[is_on].ravel()), recording.sample_rate)


def _keyed(count, rate, deviation, baud, rng):
    bits = rng.choice([-1, 1], count)[(np.arange(count) * baud / rate).astype(int)]
    return np.exp(2j * np.pi * np.cumsum(bits) * deviation / rate).astype(np.complex64)


def _analogue_video(count, rate, rng):
    """A vision carrier with line sync and a vestigial sideband, and a sound carrier."""
    line = np.arange(count) * 15_734 / rate % 1
    picture = signal.lfilter([0.1], [1, -0.9], rng.standard_normal(count))
    vision = np.fft.fft(np.where(line < 0.075, 1, 0.45 + 0.5 * picture))
    hertz = np.fft.fftfreq(count, 1 / rate)
    vision = np.fft.ifft(vision * ((hertz > -0.75e6) & (hertz < 4.2e6)))
    sound = 0.2 * waveforms.fm_microphone(count, rate) * tone(count, 4.5e6 / rate)
    return waveforms.unit_power(waveforms.shifted(vision + sound, -1.75e6 / rate))


@functools.cache
def signals():
    rng, count = np.random.default_rng(0), 1 << 20
    made = {
        name: Signal(name.split("-8")[0], *waveforms.transmission(name, count)) for name in BUILT_IN
    } | {
        "dvb-t2": Signal("dvbt", waveforms.dvbt2(2 * count), waveforms.dvbt_rate(8)),
        "video": Signal("video", _analogue_video(count, 1e7, rng), 1e7),
        "band noise": Signal("noise", band_noise(count, 0.56, rng), 1e7),
        "carrier": Signal("carrier", tone(count, 1e-4), 1e6),
        "two-way FM": Signal("voice", waveforms.fm_microphone(count, 25e4, 0, 1500), 25e4),
        "narrow FSK": Signal("fsk", _keyed(count, 25e4, 2400, 1200, rng), 25e4),
        "wide FSK": Signal("fsk", _keyed(count, 1e6, 35e3, 4800, rng), 1e6),
    }
    real = {
        path.split("/")[1].split(".")[0]: _real(kind, path)
        for kind, paths in RECORDINGS.items()
        for path in paths
        if (DATA / path).exists()
    }
    return made | real


@dataclasses.dataclass
class Sought:
    own: Signal  # what it was not learned from
    template: ks.Template
    rate: float
    heard: int = 0

    @functools.cached_property
    def sensor(self):
        return ks.Sensor(self.template, sample_rate=self.rate, settle=0)

    @property
    def window(self):
        return self.sensor.settings.window

    def air(self, sent, windows, is_stranger=False):
        """At the template's rate. A stranger is put where the template has its signal."""
        count = windows * self.window
        x = np.resize(
            sent.samples, min(len(sent.samples), int(count * sent.rate / self.rate) + 999)
        )
        ratio = fractions.Fraction(self.rate / sent.rate).limit_denominator(4000)
        if is_stranger:
            turn = np.angle(np.vdot(x[:-1], x[1:])) if sent.rate < 3e6 else 0
            x = waveforms.shifted(x, 1e-4 - turn / (2 * np.pi))
        x = signal.resample_poly(x, ratio.numerator, ratio.denominator)
        place = self.template.center / self.rate if is_stranger else 0
        return waveforms.shifted(np.resize(waveforms.unit_power(x), count), place)

    def sensed(self, air, snr_db, rng):
        """After a retune, which makes the sensor forget what it has heard."""
        self.sensor._native.mark(
            Mark(self.heard, frequency=1e9 + 1e3 * self.heard).native(self.rate)
        )
        self.heard += len(air)
        return self.sensor.push(db(snr_db) * air + waveforms.white_noise(len(air), rng))

    def harmed(self, windows, rng):
        """Its own kind as it is, and in each of the ways that it should survive."""
        x = self.air(self.own, windows)
        rail = np.sqrt(np.sum(abs(x) ** 4) / np.sum(abs(x) ** 2))
        ways = {
            "as it is": x,
            "echoes": waveforms.unit_power(x + 0.5j * np.roll(x, 3) - 0.3 * np.roll(x, 11)),
            "clipped": waveforms.unit_power(np.clip(x.view("f4"), -rail / 2, rail / 2).view("c8")),
        }
        center, width = (hertz / self.rate for hertz in self.template.occupied)
        if width < 0.6 and self.template.name != "lte":
            step, hertz = max(width, 0.1), np.fft.fftfreq(len(x))
            beside = abs(abs(hertz - center) - 1.15 * step) < step / 2
            neighbours = np.fft.ifft(np.fft.fft(waveforms.white_noise(len(x), rng)) * beside)
            ways["neighbours"] = x + (db(10) / np.sqrt(step) * neighbours).astype(np.complex64)
        return ways


@functools.cache
def sought(name):
    """A built-in template, or else the one that is learned from the first half of a signal."""
    sent = signals()[name]
    if name in BUILT_IN:
        template = ks.builtin_templates(name)[0]
        return Sought(sent, template, BUILT_IN[name] or template.sample_rate)
    first, second = np.array_split(sent.samples, 2)
    return Sought(Signal(sent.kind, second, sent.rate), ks.learn(first, sent.rate), sent.rate)


def template_names():
    return [name for name, s in signals().items() if name in BUILT_IN or s.kind in RECORDINGS]


def strangers_of(name, windows, rng, snrs_db=(0, 10, 30)):
    """For each signal of another kind, the decisions at each of those SNRs."""
    target = sought(name)
    return {
        other: [target.sensed(air, snr_db, rng) for snr_db in snrs_db]
        for other, sent in signals().items()
        if sent.kind != target.own.kind
        for air in [target.air(sent, windows, True)]
    }
