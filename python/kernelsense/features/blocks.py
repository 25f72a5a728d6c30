"""Spectra of a stream, as a block."""

from __future__ import annotations

from typing import ClassVar

from .. import kernelsense_python as native
from ..base.arguments import whole
from ..kernelsense_python import DEFAULT


class _Features(native.spectral_features):
    iq: ClassVar[bool]

    def __init__(
        self, bins: int = DEFAULT.features.bins, average: int = DEFAULT.features.average
    ) -> None:
        native.spectral_features.__init__(
            self, iq=self.iq, bins=whole(bins, "bins"), average=whole(average, "average")
        )


class spectral_features_c(_Features):
    """Magnitude spectra of `bins` bins, each from `average` frames."""

    iq = True


class spectral_features_f(_Features):
    __doc__ = spectral_features_c.__doc__
    iq = False
