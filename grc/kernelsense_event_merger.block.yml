id: kernelsense_event_merger
label: Event Merger
category: '[Kernel Sense]'
flags: [python]
parameters:
- {id: rate, label: False alarms an hour, dtype: real, default: '1'}
- {id: confirm, label: 'Windows in a row (0: by the test)', dtype: int, default: '0', hide: part}
inputs:
- {domain: message, id: in, optional: false}
outputs:
- {domain: message, id: events, optional: true}
asserts: ['${ rate > 0 }', '${ confirm >= 0 }']
templates:
  imports: from gnuradio import kernelsense
  make: |-
    kernelsense.event_merger(${confirm} or None, false_alarms_per_hour=${rate})
documentation: |-
  Turns decisions into on and off events, for each frequency. One overwhelming window turns a
  channel on, and so do many faint ones. Only absent windows turn it off. An event has the place
  of the edge itself, and the best match and its carrier.

  If you give a number of windows in a row, it counts those instead, each way.
file_format: 1
