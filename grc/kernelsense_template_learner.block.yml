id: kernelsense_template_learner
label: Template Learner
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
- id: method
  label: Method
  dtype: enum
  default: spectral
  options: [spectral, kftm, ftm, energy, mme, agm]
  option_labels: [Spectral, KFTM, Linear FTM, Energy, MME, AGM]
- {id: duration, label: Learn from (s), dtype: real, default: '1'}
- id: at_start
  label: Learn at start
  dtype: enum
  default: 'True'
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
- {id: path, label: Save as, dtype: file_save, default: ''}
- {id: label, label: Name, dtype: string, default: '', hide: part}
- {id: vlen, label: Input frame length, dtype: int, default: '1', hide: part}
- {id: frame, label: Frame, dtype: int, default: '32', hide: '${ ''all'' if str(method) == ''spectral''
    or vlen > 1 else ''none'' }'}
- id: kernel
  label: Kernel
  dtype: enum
  default: polynomial
  options: [polynomial, gaussian, chi2, linear]
  hide: ${ 'none' if str(method) == 'kftm' else 'all' }
- {id: degree, label: Degree, dtype: int, default: '2', hide: '${ ''none'' if str(method) == ''kftm''
    and str(kernel) == ''polynomial'' else ''all'' }'}
- {id: offset, label: Offset, dtype: real, default: '1', hide: '${ ''none'' if str(method) == ''kftm''
    and str(kernel) == ''polynomial'' else ''all'' }'}
- {id: sigma, label: Sigma, dtype: raw, default: None, hide: '${ ''none'' if str(method) == ''kftm'' and
    str(kernel) in (''gaussian'', ''chi2'') else ''all'' }'}
- id: centered
  label: Centred
  dtype: enum
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: ${ 'none' if str(method) == 'kftm' else 'all' }
inputs:
- {domain: stream, dtype: '${ type }', vlen: '${ vlen }'}
- {domain: message, id: learn, optional: true}
outputs:
- {domain: message, id: template, optional: true}
- {domain: message, id: status, optional: true}
asserts: ['${ sample_rate > 0 }', '${ duration * sample_rate >= 2048 }', '${ vlen >= 1 }', '${ 2 <= frame
    <= 1024 }', '${ 1 <= degree <= 64 }', '${ offset >= 0 }']
templates:
  imports: from gnuradio import kernelsense
  make: |-
    kernelsense.template_learner_${type.suffix}(${sample_rate},
        duration=round(${duration}*${sample_rate}), path=${path}, at_start=${at_start},
        vlen=${vlen}, name=${label}, method='${method}', frame=${frame}, centered=${centered},
        kernel=kernelsense.Kernel.named('${kernel}', ${degree}, ${offset}, ${sigma}) if
        '${method}'=='kftm' else None)
documentation: |-
  Learns what the transmitter in the stream looks like, at start or on any message to learn.
  The template goes out on the template port, and to the file if one is named. If the stream
  holds no signal, the reason goes out on status.

  Spectral is the most sensitive method, and its templates move between sample rates. Energy,
  MME and AGM are baselines. A sigma of None is chosen from the data.
file_format: 1
