id: kernelsense_qtgui_state
label: QT GUI Sensor State
category: '[Kernel Sense]'
flags: [python]
parameters:
- {id: gui_hint, label: GUI Hint, dtype: gui_hint, hide: part}
inputs:
- {domain: message, id: in}
templates:
  imports: from gnuradio.kernelsense.qt import state_label
  make: |-
    state_label()
    ${gui_hint() % ('self.%s.widget' % id)}
documentation: Shows the state of the latest decision, with its SNR or its reason.
file_format: 1
