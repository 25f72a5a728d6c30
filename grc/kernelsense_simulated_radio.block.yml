id: kernelsense_simulated_radio
label: Simulated Radio
category: '[Kernel Sense]'
flags: [python]
parameters:
- {id: sample_rate, label: Sample rate, dtype: real, default: samp_rate}
- {id: frequency, label: Centre frequency, dtype: real, default: 497e6}
- {id: scene, label: Scene, dtype: raw, default: None}
- {id: antenna, label: Antenna connected, dtype: bool, default: 'True'}
- {id: site_noise, label: Site noise (dB), dtype: real, default: '2', hide: part}
- {id: ppm, label: Tuning error (ppm), dtype: real, default: '50', hide: part}
- {id: overflows, label: Seconds between overflows, dtype: real, default: '1', hide: part}
- {id: flaws, label: 'DC, spurs and roll-off', dtype: bool, default: 'True', hide: part}
- {id: seed, label: Seed, dtype: int, default: '0', hide: part}
inputs:
- {domain: message, id: command, optional: true}
outputs:
- {domain: stream, dtype: complex}
asserts: ['${ sample_rate > 0 }', '${ site_noise >= 0 }', '${ overflows >= 0 }']
templates:
  imports: from gnuradio import kernelsense
  make: |-
    kernelsense.simulated_radio(${sample_rate}, ${frequency}, scene=${scene},
        antenna=${antenna}, site_noise_db=${site_noise}, tuning_error_ppm=${ppm},
        overflow_interval=${overflows}, flaws=${flaws}, seed=${seed})
  callbacks: ['set_center_freq(${frequency})', 'set_samp_rate(${sample_rate})', 'set_antenna_connected(${antenna})']
documentation: |-
  Stands in for the USRP Source: it obeys the same commands and sends the same tags. It is not
  throttled.

  A scene of None is television in the US UHF band. For your own, import kernelsense and give
  a list such as [kernelsense.Transmitter('atsc', 497e6, -15, period=4)], which is on for two
  seconds in four.
file_format: 1
