import ctypes
import signal
import zlib

import numpy as np
import pytest
from gnuradio import kernelsense as ks
from gnuradio.kernelsense import waveforms
from support import RATE

# A background job ignores these, and so would the commands that the tests end with them.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)

# Keep freed arrays for the next ones, or a simulation spends a third of its time on page faults.
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4
ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 1 << 30)
ctypes.CDLL(None).mallopt(M_MMAP_MAX, 0)


@pytest.fixture
def rng(request):
    """Seeded by the test's name, so that no seed is picked."""
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))


@pytest.fixture(scope="session")
def atsc():
    return waveforms.atsc(1 << 21)


@pytest.fixture(scope="session")
def atsc_template(atsc):
    return ks.learn(atsc, RATE, name="atsc")


@pytest.fixture(params=ks.kernelsense_python.simd_targets())
def simd_target(request):
    ks.kernelsense_python.use_simd_target(request.param)
    yield request.param
    ks.kernelsense_python.use_simd_target("")
