"""The one Qt widget. It is not imported with the package, so Qt is needed only here."""

from __future__ import annotations

from typing import Any

from PyQt5 import QtCore, QtWidgets

from .base.flowgraphs import Listener, to_dict
from .base.plots import STATE_COLOURS


class state_label(Listener):
    """Shows the latest decision on "in" in `widget`."""

    def __init__(self) -> None:
        super().__init__(self._keep)
        self._latest: Any = None
        self.widget = QtWidgets.QLabel("waiting")
        self.widget.setMinimumWidth(220)
        self.widget.setTextFormat(QtCore.Qt.TextFormat.PlainText)
        # Only Qt's own thread may touch a widget.
        self._timer = QtCore.QTimer(self.widget)
        self._timer.timeout.connect(self._show)
        self._timer.start(100)

    def _keep(self, message: Any) -> None:
        self._latest = message

    def _show(self) -> None:
        if self._latest is not None:
            d = to_dict(self._latest)
            detail = d["reason"][:40] or (
                "" if d["snr_db"] is None else f"{d['match']} at {d['snr_db']:.0f} dB"
            )
            self.widget.setText(f"{d['state']}: {detail}" if detail else d["state"])
            self.widget.setStyleSheet(f"background: {STATE_COLOURS[d['state']]}; padding: 6px")
