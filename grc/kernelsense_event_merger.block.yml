id: kernelsense_event_merger
label: Event Merger
category: '[Kernel Sense]'
flags: [python]
parameters:
- {id: confirm, label: Windows to confirm, dtype: int, default: '3'}
inputs:
- {domain: message, id: in, optional: false}
outputs:
- {domain: message, id: events, optional: true}
asserts: ['${ confirm >= 1 }']
templates:
  imports: from gnuradio import kernelsense
  make: |-
    kernelsense.event_merger(${confirm})
documentation: |-
  Turns decisions into on and off events, for each frequency. It takes so many windows in a
  row to change its mind, and only absent turns a channel off.
file_format: 1
