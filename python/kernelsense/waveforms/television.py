"""Television from gr-dtv's transmitters."""

from __future__ import annotations

import contextlib
import math
from typing import Any, Iterator

import numpy as np

from ..base.arguments import Array
from .samples import unit_power

ATSC_RATE = 4.5e6 / 286 * 684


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
def dvbt(count: int, seed: int = 0, carriers: int = 8192, guard: int = 8) -> Array:
    """DVB-T with 64-QAM and a guard of one part in `guard`, at dvbt_rate()."""
    from gnuradio import digital, dtv

    mode, payload = (dtv.T8k, 6048) if carriers == 8192 else (dtv.T2k, 1512)
    code, interval = (dtv.MOD_64QAM, dtv.NH, dtv.C2_3), getattr(dtv, f"GI_1_{guard}")
    stages = [
        dtv.dvbt_energy_dispersal(1),
        dtv.dvbt_reed_solomon_enc(2, 8, 0x11D, 255, 239, 8, 51, 8),
        dtv.dvbt_convolutional_interleaver(136, 12, 17),
        dtv.dvbt_inner_coder(1, payload, *code),
        dtv.dvbt_bit_inner_interleaver(payload, dtv.MOD_64QAM, dtv.NH, mode),
        dtv.dvbt_symbol_inner_interleaver(payload, mode, 1),
        dtv.dvbt_map(payload, dtv.MOD_64QAM, dtv.NH, mode, 1),
        dtv.dvbt_reference_signals(8, payload, carriers, *code, dtv.C2_3, interval, mode, 1, 0),
        digital.ofdm_cyclic_prefixer(carriers, carriers + carriers // guard, 0, ""),
    ]
    return _transmit(stages, count, 8 * carriers, seed)


@_quiet()
def dvbt2(count: int, seed: int = 0) -> Array:
    """DVB-T2 in the United Kingdom's mode, 32k with a guard of 1/128, at dvbt_rate()."""
    from gnuradio import digital, dtv

    size, blocks, interleaved, symbols = 32768, 202, 3, 59
    frame, code, qam = dtv.FECFRAME_NORMAL, dtv.C2_3, dtv.MOD_256QAM
    fec = (dtv.STANDARD_DVBT2, frame, code)
    fft, guard = (dtv.CARRIERS_EXTENDED, dtv.FFTSIZE_32K_T2GI), dtv.GI_1_128
    profile = (dtv.PAPR_OFF, dtv.VERSION_111, dtv.PREAMBLE_T2_SISO)
    layout = (*fft, dtv.PILOT_PP7, guard, symbols, *profile)
    cells = (frame, code, qam, dtv.ROTATION_ON, blocks, interleaved)
    signalling = (dtv.L1_MOD_64QAM, dtv.PILOT_PP7, 2, symbols, *profile, dtv.INPUTMODE_NORMAL)
    unused = (dtv.RESERVED_OFF, dtv.L1_SCRAMBLED_OFF, dtv.INBAND_OFF)
    aerial = (dtv.MISO_TX1, dtv.EQUALIZATION_OFF, dtv.BANDWIDTH_8_0_MHZ)
    stages = [
        dtv.dvb_bbheader_bb(*fec, dtv.RO_0_35, dtv.INPUTMODE_HIEFF, dtv.INBAND_OFF, blocks, 0),
        dtv.dvb_bbscrambler_bb(*fec),
        dtv.dvb_bch_bb(*fec),
        dtv.dvb_ldpc_bb(*fec, dtv.MOD_OTHER),
        dtv.dvbt2_interleaver_bb(frame, code, qam),
        dtv.dvbt2_modulator_bc(frame, qam, dtv.ROTATION_ON),
        dtv.dvbt2_cellinterleaver_cc(frame, qam, blocks, interleaved),
        dtv.dvbt2_framemapper_cc(*cells, *fft, guard, *signalling, *unused),
        dtv.dvbt2_freqinterleaver_cc(*layout),
        dtv.dvbt2_pilotgenerator_cc(*layout, *aerial, size),
        digital.ofdm_cyclic_prefixer(size, size + size // 128, 0, ""),
        dtv.dvbt2_p1insertion_cc(*fft, guard, symbols, profile[2], dtv.SHOWLEVELS_OFF, 3.3),
    ]
    return _transmit(stages, count, 0, seed)
