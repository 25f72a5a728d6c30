id: kernelsense_change_monitor
label: Change Monitor
category: '[Kernel Sense]'
flags: [python]
parameters:
- id: type
  label: Type
  dtype: enum
  default: complex
  options: [complex, float]
  option_labels: [Complex, Float]
  option_attributes:
    suffix: [c, f]
  hide: part
- {id: sample_rate, label: Sample rate, dtype: real, default: samp_rate}
- {id: rate, label: False alarms an hour, dtype: real, default: '1'}
- {id: least, label: Least change (dB), dtype: real, default: '0.5', hide: part}
- {id: settle, label: Settling (s), dtype: real, default: '0.01', hide: part}
inputs:
- {domain: stream, dtype: '${ type }'}
outputs:
- {domain: message, id: changes, optional: true}
- {domain: message, id: status, optional: true}
asserts: ['${ sample_rate > 0 }', '${ rate > 0 }', '${ least >= 0 }', '${ settle >= 0 }']
templates:
  imports: from gnuradio import kernelsense
  make: |-
    kernelsense.change_monitor_${type.suffix}(${sample_rate}, false_alarms_per_hour=${rate},
        least_change_db=${least}, settle=${settle})
  callbacks: ['set_false_alarms_per_hour(${rate})']
documentation: |-
  Reports when anything in the spectrum changes, on time scales from 128 samples to minutes,
  and says which bands rose or fell. It needs no template and no noise recording. Overflows
  and retunes are not changes.

  A band that moves by less than the least change is taken as drift. Samples within the
  settling time after a retune are passed over.
file_format: 1
