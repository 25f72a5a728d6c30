"""Clean transmitters for demonstrations, templates and evaluation: IQ at unit power, centred."""

from __future__ import annotations

import contextlib
import math
from typing import Any, Iterator

import numpy as np

from .base.arguments import Array

ATSC_RATE = 4.5e6 / 286 * 684
LTE_SUBCARRIER = 15e3
LTE_BLOCKS = {1.4: 6, 3: 15, 5: 25, 10: 50, 15: 75, 20: 100}  # by width in MHz


def unit_power(samples: Array) -> Array:
    return (samples / np.sqrt(np.mean(np.abs(samples) ** 2))).astype(
        np.complex64 if np.iscomplexobj(samples) else np.float32
    )


def white_noise(count: int, rng: np.random.Generator, iq: bool = True) -> Array:
    """At unit power."""
    values = rng.standard_normal(count * (1 + iq), np.float32)
    return (values * np.float32(math.sqrt(0.5))).view(np.complex64) if iq else values


def shifted(samples: Array, cycles_per_sample: float, phase: float = 0.0) -> Array:
    turn: Array = np.exp(1j * (2 * np.pi * cycles_per_sample * np.arange(len(samples)) + phase))
    return (samples * turn).astype(np.complex64)


def resampled(samples: Array, rate: float, new_rate: float) -> Array:
    """By one long transform. What falls outside the new band is lost, as in a receiver."""
    from scipy import fft, signal

    if rate == new_rate:
        return samples
    # The ratio is exact only to one sample in the whole length, so pick a length that suits it.
    lengths = np.array(
        [
            n
            for n in range(len(samples), int(0.97 * len(samples)), -1)
            if n % 256 == 0 and fft.next_fast_len(n) == n
        ]
        or [len(samples)]
    )
    ideal = lengths * new_rate / rate
    best = int(np.argmin(np.abs(ideal - np.round(ideal))))
    return np.asarray(signal.resample(samples[: lengths[best]], round(ideal[best])), np.complex64)


def _transmit(stages: list[Any], count: int, skip: int, seed: int) -> Array:
    """Runs a gr-dtv chain on random transport packets."""
    from gnuradio import blocks, gr

    packets = np.random.default_rng(seed).integers(0, 256, (4096, 188), np.uint8)
    packets[:, 0] = 0x47
    sink = blocks.vector_sink_c(1, count + skip)
    graph = gr.top_block()
    graph.connect(
        blocks.vector_source_b(packets.ravel(), True),
        *stages,
        blocks.head(gr.sizeof_gr_complex, count + skip),
        sink,
    )
    graph.run()
    return unit_power(np.array(sink.data(), np.complex64)[skip:])


def atsc(count: int, seed: int = 0) -> Array:
    """8VSB television at ATSC_RATE, with its pilot a quarter of that below the centre."""
    from gnuradio import blocks, dtv, filter, gr

    stages = [
        dtv.atsc_pad(),
        dtv.atsc_randomizer(),
        dtv.atsc_rs_encoder(),
        dtv.atsc_interleaver(),
        dtv.atsc_trellis_encoder(),
        dtv.atsc_field_sync_mux(),
        blocks.vector_to_stream(gr.sizeof_char, 1024),
        blocks.keep_m_in_n(gr.sizeof_char, 832, 1024, 4),
        dtv.dvbs2_modulator_bc(dtv.FECFRAME_NORMAL, dtv.C1_4, dtv.MOD_8VSB, dtv.INTERPOLATION_OFF),
        blocks.rotator_cc(-math.pi / 2),
        filter.fir_filter_ccf(
            1, filter.firdes.root_raised_cosine(1, ATSC_RATE, ATSC_RATE / 2, 0.1152, 201)
        ),
    ]
    return _transmit(stages, count, 60_000, seed)  # the interleaver starts out empty


def real_if(samples: Array) -> Array:
    """The KFTM paper's captures: real samples at twice the rate, centred on a quarter of it."""
    return unit_power(shifted(resampled(samples, 1, 2), 0.25).real)


def dvbt_rate(width_mhz: float) -> float:
    return width_mhz * 8e6 / 7


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """gr-dtv's item sizes make GNU Radio warn about every buffer."""
    from gnuradio import gr

    level = gr.logging().default_level()
    gr.logging().set_default_level(gr.log_levels.critical)
    try:
        yield
    finally:
        gr.logging().set_default_level(level)


@_quiet()
def dvbt(count: int, seed: int = 0, carriers: int = 8192) -> Array:
    """DVB-T with 64-QAM and a guard of an eighth, at dvbt_rate()."""
    from gnuradio import digital, dtv

    mode, payload = (dtv.T8k, 6048) if carriers == 8192 else (dtv.T2k, 1512)
    code = (dtv.MOD_64QAM, dtv.NH, dtv.C2_3)
    stages = [
        dtv.dvbt_energy_dispersal(1),
        dtv.dvbt_reed_solomon_enc(2, 8, 0x11D, 255, 239, 8, 51, 8),
        dtv.dvbt_convolutional_interleaver(136, 12, 17),
        dtv.dvbt_inner_coder(1, payload, *code),
        dtv.dvbt_bit_inner_interleaver(payload, dtv.MOD_64QAM, dtv.NH, mode),
        dtv.dvbt_symbol_inner_interleaver(payload, mode, 1),
        dtv.dvbt_map(payload, dtv.MOD_64QAM, dtv.NH, mode, 1),
        dtv.dvbt_reference_signals(8, payload, carriers, *code, dtv.C2_3, dtv.GI_1_8, mode, 1, 0),
        digital.ofdm_cyclic_prefixer(carriers, carriers + carriers // 8, 0, ""),
    ]
    return _transmit(stages, count, 8 * carriers, seed)


def lte_size(width_mhz: float) -> int:
    return {1.4: 128, 3: 256, 5: 512, 10: 1024, 15: 1536, 20: 2048}[width_mhz]


def lte(
    count: int, width_mhz: float = 10, seed: int = 0, load: float = 0.1, ports: int = 2
) -> Array:
    """An FDD downlink's resource grid with random symbols, at lte_size() subcarriers a second.

    `load` is the share of resource blocks that carry data. An idle cell sends little but its
    reference signals, on every sixth subcarrier of each of its antenna ports.
    """
    rng = np.random.default_rng(seed)
    size, used = lte_size(width_mhz), 12 * LTE_BLOCKS[width_mhz]
    slots = count // (size * 15 // 2) + 1
    on = np.repeat(rng.random((slots, 1, used // 12)) < load, 12, axis=2).repeat(7, axis=1)
    for symbol, first in ((0, 0), (4, 3)):
        on[:, symbol, first % (6 // ports) :: 6 // ports] = True
    middle = slice(used // 2 - 36, used // 2 + 36)
    on[0::10, 5:, middle] = on[1::20, :4, middle] = True  # synchronisation and broadcast
    grid = np.zeros((slots, 7, size), np.complex64)
    grid[..., np.r_[-used // 2 : 0, 1 : used // 2 + 1]] = (
        on * np.array([1, 1j, -1, -1j], np.complex64)[rng.integers(0, 4, on.shape)]
    )
    symbols = np.fft.ifft(grid)
    parts = [
        symbols[:, s, first:]
        for s in range(7)
        for first in (-(10 if s == 0 else 9) * size // 128, 0)
    ]
    return unit_power(np.concatenate(parts, axis=1).ravel()[:count])


def fm_microphone(count: int, sample_rate: float, seed: int = 0, deviation: float = 15e3) -> Array:
    """FM by noise in the band of speech, with this r.m.s. deviation in Hz."""
    from scipy import signal

    lowpass = signal.butter(2, min(4e3, sample_rate / 8), fs=sample_rate, output="sos")
    voice = signal.sosfilt(lowpass, np.random.default_rng(seed).standard_normal(count))
    phase = np.cumsum((voice - voice.mean()) * (2 * np.pi * deviation / sample_rate / voice.std()))
    return np.asarray(np.exp(1j * phase), np.complex64)
