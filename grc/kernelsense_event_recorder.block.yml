id: kernelsense_event_recorder
label: Event Recorder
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
- {id: folder, label: Folder, dtype: string, default: events}
- {id: sample_rate, label: Sample rate, dtype: real, default: samp_rate}
- {id: before, label: Before (s), dtype: real, default: '0.1'}
- {id: after, label: After (s), dtype: real, default: '0.4'}
- {id: most, label: At most, dtype: int, default: '100'}
inputs:
- {domain: stream, dtype: '${ type }'}
- {domain: message, id: in, optional: false}
outputs:
- {domain: message, id: status, optional: true}
asserts: ['${ sample_rate > 0 }', '${ before >= 0 and after >= 0 }', '${ most >= 1 }']
templates:
  imports: from gnuradio import kernelsense
  make: |-
    kernelsense.event_recorder_${type.suffix}(${folder}, ${sample_rate}, before=${before},
        after=${after}, most=${most})
documentation: |-
  Saves the samples around each event, change or transmission as a SigMF pair. Feed it the
  stream that the sensor, monitor or scanner sees. It replaces no file.
file_format: 1
