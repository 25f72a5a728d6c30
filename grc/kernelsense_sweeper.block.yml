id: kernelsense_sweeper
label: Band Sweeper
category: '[Kernel Sense]'
flags: [python]
parameters:
- {id: plan, label: Band plan, dtype: file_open, default: us-uhf}
- {id: noise, label: Noise, dtype: file_open, default: noise.sigmf-meta}
- {id: sample_rate, label: Sample rate, dtype: real, default: samp_rate}
- {id: template, label: Template, dtype: file_open, default: '', hide: part}
- {id: window, label: Window, dtype: string, default: 8ms}
- {id: windows, label: Windows at each stop, dtype: int, default: '10'}
- {id: sweeps, label: 'Sweeps (0: no end)', dtype: int, default: '0'}
- {id: pfa, label: False-alarm probability, dtype: real, default: '0.01'}
- {id: settle, label: Settling (s), dtype: real, default: '0.02'}
- {id: tagged, label: Radio tags its retunes, dtype: bool, default: 'True', hide: part}
inputs:
- {domain: stream, dtype: complex}
outputs:
- {domain: message, id: command, optional: false}
- {domain: message, id: decisions, optional: true}
- {domain: message, id: status, optional: true}
asserts: ['${ len(noise) > 0 }', '${ sample_rate > 0 }', '${ windows >= 1 }', '${ sweeps >= 0 }', '${
    0 < pfa < 1 }', '${ settle >= 0 }']
templates:
  imports: from gnuradio import kernelsense
  make: |-
    kernelsense.sweeper(${plan}, ${noise}, ${sample_rate}, templates=${template},
        window=${window}, windows=${windows}, sweeps=${sweeps}, pfa=${pfa}, settle=${settle},
        tagged=${tagged})
documentation: |-
  Steps a radio through a band plan and judges each channel. Connect command to the radio's
  command port.

  The plan is us-tv, us-uhf, eu-tv, eu-uhf, a range such as 470M:608M:6M, or a CSV file. The
  noise comes from `kernelsense survey --record-noise`, run with the antenna off and the same
  plan, rate, gain and window. With no template it looks for each channel's television and for
  wireless microphones.

  For a Soapy source, turn the tags off and allow 0.3 s to settle.
file_format: 1
