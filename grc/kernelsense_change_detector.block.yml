id: kernelsense_change_detector
label: Change Detector
category: '[Kernel Sense]'
flags: [python]
parameters:
- {id: vlen, label: Vector length, dtype: int, default: '64'}
- id: statistic
  label: Statistic
  dtype: enum
  default: mmd
  options: [mmd, kfda, hotelling, kdr, kcd, mmd_linear_time]
- {id: window, label: Longest window, dtype: int, default: '64'}
- {id: run_length, label: Run length, dtype: real, default: '10000'}
- id: standardize
  label: Equalise columns
  dtype: enum
  default: 'None'
  options: ['None', 'False', 'True']
  option_labels: ['If they differ tenfold', 'No', 'Yes']
  hide: part
- {id: sample_rate, label: Raw sample rate, dtype: real, default: '1', hide: part}
inputs:
- {domain: stream, dtype: float, vlen: '${ vlen }'}
outputs:
- {domain: stream, dtype: float, vlen: '${ vlen }', optional: true}
- {domain: message, id: changes, optional: true}
- {domain: message, id: status, optional: true}
asserts: ['${ vlen >= 1 }', '${ 2 <= window <= 1024 }', '${ run_length >= 10 }', '${ sample_rate > 0 }']
templates:
  imports: from gnuradio import kernelsense
  make: |-
    kernelsense.change_detector(${vlen}, window=${window}, statistic='${statistic}',
        run_length=${run_length}, standardize=${standardize}, sample_rate=${sample_rate})
  callbacks: ['set_run_length(${run_length})']
documentation: |-
  Reports when the distribution of the vectors changes. The run length is the mean number of
  vectors between false alarms. It calibrates itself, and can fire after 96 vectors.

  Each change is a PDU on changes, and a change tag on the optional copy of the input.
file_format: 1
