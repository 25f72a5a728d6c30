id: kernelsense_kftm_detector
label: KFTM Detector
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
- {id: template, label: Template, dtype: file_open, default: atsc}
- {id: noise, label: Noise, dtype: file_open, default: auto}
- {id: sample_rate, label: Sample rate, dtype: real, default: samp_rate}
- {id: window, label: 'Window (s; 0: automatic)', dtype: real, default: '0'}
- {id: pfa, label: False-alarm probability, dtype: real, default: '0.01'}
- {id: max_offset, label: Offset search (Hz), dtype: raw, default: None, hide: part}
- {id: settle, label: Settling (s), dtype: real, default: '0.01', hide: part}
- {id: band, label: 'Band (low, high Hz)', dtype: raw, default: None, hide: part}
- {id: site_noise, label: Noise without antenna, dtype: bool, default: 'False', hide: part}
- {id: deep, label: Deep search, dtype: bool, default: 'False', hide: part}
- {id: vlen, label: Frame length, dtype: int, default: '1'}
inputs:
- {domain: stream, dtype: '${ type }', vlen: '${ vlen }'}
- {domain: message, id: template, optional: true}
- {domain: message, id: calibrate, optional: true}
outputs:
- {domain: stream, dtype: float, label: statistic, optional: true}
- {domain: stream, dtype: float, label: threshold, optional: true}
- {domain: message, id: decisions, optional: true}
- {domain: message, id: status, optional: true}
asserts: ['${ sample_rate > 0 }', '${ window == 0 or 64 <= window * sample_rate <= 2 ** 24 }', '${ 0 < pfa < 1 }', '${
    max_offset is None or 0 <= max_offset <= sample_rate / 2 }', '${ settle >= 0 }', '${ vlen >= 1 }']
templates:
  imports: from gnuradio import kernelsense
  make: |-
    kernelsense.kftm_detector_${type.suffix}(${template}, ${noise}, ${sample_rate},
        window=round(${window}*${sample_rate}) or None, pfa=${pfa}, max_offset=${max_offset},
        settle=${settle}, band=${band}, site_noise=${site_noise}, deep=${deep}, vlen=${vlen})
  callbacks: ['set_pfa(${pfa})', 'set_max_offset(${max_offset})', 'set_sample_rate(${sample_rate})', 'set_window(round(${window}*${sample_rate}) or None)',
    'set_template(${template})', 'set_noise(${noise})']
documentation: |-
  The Spectrum Sensor, for frames from the Vector Framer or a raw stream (frame length 1),
  with its statistic and threshold as streams for plotting. It runs a template of any method.

  Template: a file from the Template Learner or from `kernelsense learn`; or atsc, dvbt-6,
  dvbt-7, dvbt-8, lte or fm-mic; or empty, to wait for one on the template port.

  Noise: `auto` learns it from the stream, in which the transmitter may be on from the start.
  A recording of this receiver with the transmitter off, at the same rate and gain, adds the
  level and which lines are spurs. `stream` takes the first 128 windows as that recording, and
  so does any message on calibrate. `white` is for simulations. Templates of the papers' methods
  cannot use `auto`.
  Noise that is refused gives an error on status, and the sensor then tries later windows.

  Band is the part of the stream to judge, in Hz from its centre, such as (-1e6, 2e6).

  The automatic window is about 4 ms and at least 2,048 samples, or as long as the symbols need.

  Each window gives a PDU on decisions, whose state is present, absent, other (not the
  template, but not noise) or invalid (could not be judged; see its reason). Counters go out
  on status once a second. An offset search of None is 25 kHz each way, or 2% of the rate if
  that is less.
file_format: 1
