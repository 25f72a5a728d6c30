"""Our blocks' jobs wired from GNU Radio's own. They too leave out calibration and messages."""

from __future__ import annotations

from gnuradio import blocks, fft, gr

from .case import Flowgraph
from .peers import Job, noise

FLOAT = gr.sizeof_float


def spectral(count: int, window: int, iq: bool) -> Job:
    """The spectrum, whitened, pooled in 256 cells, and correlated with a template. No pilot."""
    size = window // 256 * 256
    return Flowgraph(
        noise(count, iq),
        blocks.stream_to_vector(FLOAT * (1 + iq), size),
        (fft.fft_vcc if iq else fft.fft_vfc)(size, True, []),
        blocks.complex_to_mag_squared(size),
        blocks.multiply_const_vff([1.0] * size),
        blocks.vector_to_stream(FLOAT, size),
        blocks.integrate_ff(size // 256),
        blocks.stream_to_vector(FLOAT, 256),
        blocks.multiply_const_vff([1.0] * 256),
        blocks.vector_to_stream(FLOAT, 256),
        blocks.integrate_ff(256),
    )


def features(count: int, bins: int) -> Job:
    return Flowgraph(
        noise(count),
        blocks.stream_to_vector(2 * FLOAT, bins),
        fft.fft_vcc(bins, True, fft.window.hann(bins), True),
        blocks.complex_to_mag_squared(bins),
        blocks.integrate_ff(4, bins),
        blocks.vector_to_stream(FLOAT, bins),
        blocks.transcendental("sqrt"),
    )


def frames(count: int, length: int) -> Job:
    return Flowgraph(noise(count), blocks.stream_to_vector(2 * FLOAT, length))
