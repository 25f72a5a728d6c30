id: kernelsense_gate
label: Gate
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
- {id: before, label: Before (s), dtype: real, default: '0.001'}
- {id: after, label: After (s), dtype: real, default: '0.001'}
- {id: match, label: Only this match, dtype: string, default: '', hide: part}
inputs:
- {domain: stream, dtype: '${ type }'}
- {domain: message, id: in, optional: false}
outputs:
- {domain: stream, dtype: '${ type }'}
asserts: ['${ sample_rate > 0 }', '${ before >= 0 and after >= 0 }']
templates:
  imports: from gnuradio import kernelsense
  make: |-
    kernelsense.gate_${type.suffix}(${sample_rate}, before=${before}, after=${after},
        match=${match})
documentation: |-
  Passes only the samples of each transmission or event, so that a demodulator can sit behind
  it. Feed it the stream that the Scanner or the sensor sees, and the messages of the Scanner or
  an Event Merger. Each burst has a burst tag at each end, and starts with the radio's time and
  frequency. Behind a radio, samples come out up to a second late.
file_format: 1
