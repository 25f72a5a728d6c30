"""Clean transmitters for demonstrations, tests and evaluation: IQ at unit power, centred."""

from .cellular import LTE_BLOCKS, LTE_SUBCARRIER, lte, lte_size
from .microphone import fm_microphone
from .ofdm import ATSC3_RATE, DAB_RATE, ISDBT_RATE, NR_RATE, WIFI_RATE, atsc3, dab, isdbt, nr, wifi
from .samples import real_if, resampled, shifted, unit_power, white_noise
from .standards import STANDARDS, transmission
from .television import ATSC_RATE, atsc, dvbt, dvbt2, dvbt_rate

__all__ = [
    "ATSC3_RATE",
    "ATSC_RATE",
    "DAB_RATE",
    "ISDBT_RATE",
    "LTE_BLOCKS",
    "LTE_SUBCARRIER",
    "NR_RATE",
    "STANDARDS",
    "WIFI_RATE",
    "atsc",
    "atsc3",
    "dab",
    "dvbt",
    "dvbt2",
    "dvbt_rate",
    "fm_microphone",
    "isdbt",
    "lte",
    "lte_size",
    "nr",
    "real_if",
    "resampled",
    "shifted",
    "transmission",
    "unit_power",
    "white_noise",
    "wifi",
]
