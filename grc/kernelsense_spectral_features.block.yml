id: kernelsense_spectral_features
label: Spectral Features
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
- {id: bins, label: Bins, dtype: int, default: '64'}
- {id: average, label: Frames averaged, dtype: int, default: '4'}
inputs:
- {domain: stream, dtype: '${ type }'}
outputs:
- {domain: stream, dtype: float, vlen: '${ bins }'}
asserts: ['${ bins >= 2 and bins % 2 == 0 }', '${ 1 <= average <= 2 ** 20 // bins }']
templates:
  imports: from gnuradio import kernelsense
  make: |-
    kernelsense.spectral_features_${type.suffix}(${bins}, ${average})
documentation: |-
  Magnitude spectra, lowest frequency first, for the Change Detector, which then gives places
  in samples of the raw stream.
file_format: 1
