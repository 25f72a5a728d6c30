id: kernelsense_fusion
label: Decision Fusion
category: '[Kernel Sense]'
flags: [python]
parameters:
- {id: sensors, label: Sensors, dtype: int, default: '2'}
- {id: pfa, label: False-alarm probability, dtype: real, default: '0.01'}
- {id: patience, label: Patience (s), dtype: real, default: '2'}
- {id: slot, label: 'Slot (s; 0: a window)', dtype: real, default: '0', hide: part}
inputs:
- {domain: message, id: in, multiplicity: '${ sensors }'}
outputs:
- {domain: message, id: decisions, optional: true}
- {domain: message, id: status, optional: true}
asserts: ['${ 2 <= sensors <= 256 }', '${ 0 < pfa < 1 }', '${ patience > 0 }', '${ slot >= 0 }']
templates:
  imports: from gnuradio import kernelsense
  make: |-
    kernelsense.fusion(${sensors}, pfa=${pfa}, patience=${patience}, slot=${slot})
documentation: |-
  Combines the p-values of several sensors by time and channel, with Fisher's method. Feed it
  from ZMQ SUB Message Sources. It waits for a late sensor no longer than its patience. The
  sensors' clocks must agree to within a slot.
file_format: 1
