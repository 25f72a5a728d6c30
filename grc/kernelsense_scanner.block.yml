id: kernelsense_scanner
label: Scanner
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
- {id: templates, label: Templates, dtype: raw, default: None, hide: part}
- {id: frequency, label: Centre frequency (Hz), dtype: raw, default: None, hide: part}
- {id: settle, label: Settling (s), dtype: real, default: '0.01', hide: part}
inputs:
- {domain: stream, dtype: '${ type }'}
outputs:
- {domain: message, id: transmissions, optional: true}
- {domain: message, id: status, optional: true}
asserts: ['${ sample_rate > 0 }', '${ rate > 0 }', '${ settle >= 0 }']
templates:
  imports: from gnuradio import kernelsense
  make: |-
    kernelsense.scanner_${type.suffix}(${sample_rate}, ${rate}, ${templates},
        center_frequency=${frequency}, settle=${settle})
  callbacks: ['set_false_alarms_per_hour(${rate})']
documentation: |-
  Lists everything that is on the air: each transmission's start, duration, frequency,
  bandwidth and SNR, and a number that it shares with those that look alike. It needs no
  template and no noise recording. A long transmission is also reported as ongoing, soon after
  it begins.

  Templates, such as ['door.kst', 'fm-mic'], only put names to what is found. The centre
  frequency is for a source that sends no rx_freq tag.
file_format: 1
