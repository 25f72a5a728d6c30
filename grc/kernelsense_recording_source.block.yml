id: kernelsense_recording_source
label: Recording Source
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
- {id: path, label: File, dtype: file_open, default: ''}
- {id: format, label: Raw format, dtype: string, default: '', hide: part}
- {id: sample_rate, label: Raw sample rate, dtype: real, default: '0', hide: part}
- {id: channel, label: Channel, dtype: raw, default: None, hide: part}
- id: repeat
  label: Repeat
  dtype: enum
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
outputs:
- {domain: stream, dtype: '${ type }'}
asserts: ['${ len(path) > 0 }', '${ sample_rate >= 0 }']
templates:
  imports: from gnuradio import kernelsense
  make: |-
    kernelsense.recording_source(${path}, repeat=${repeat}, format=${format} or None,
        sample_rate=${sample_rate} or None, channel=${channel})
documentation: |-
  Replays SigMF, WAV, .npy or a raw file, scaled to a full scale of one, with the rx_time,
  rx_rate and rx_freq tags of a radio. It is not throttled.

  A raw file needs its format (cf32, ci16, ci8, cu8 or f32) unless that is its extension, and
  its rate. The type must match the file.
file_format: 1
