id: kernelsense_framer
label: Vector Framer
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
- {id: length, label: Length, dtype: int, default: '32'}
- {id: hop, label: Hop, dtype: int, default: '32'}
inputs:
- {domain: stream, dtype: '${ type }'}
outputs:
- {domain: stream, dtype: '${ type }', vlen: '${ length }'}
asserts: ['${ 1 <= length <= 65536 }', '${ 1 <= hop <= 65536 }']
templates:
  imports: from gnuradio import kernelsense
  make: |-
    kernelsense.framer_${type.suffix}(${length}, ${hop})
documentation: |-
  Cuts a stream into vectors. Frame k starts at sample k times the hop, and no frame is
  padded. Tags tell the blocks behind it the hop, and the exact place of each of the radio's
  tags.
file_format: 1
