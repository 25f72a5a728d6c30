id: kernelsense_json_logger
label: JSON Logger
category: '[Kernel Sense]'
flags: [python]
parameters:
- {id: path, label: File, dtype: file_save, default: '-'}
- {id: producers, label: Blocks that feed it, dtype: int, default: '1', hide: part}
inputs:
- {domain: message, id: in, optional: false}
outputs:
- {domain: message, id: status, optional: true}
asserts: ['${ len(path) > 0 }', '${ producers >= 1 }']
templates:
  imports: from gnuradio import kernelsense
  make: |-
    kernelsense.json_logger(${path}, producers=${producers})
documentation: |-
  Appends each message to the file as one line of JSON. A file of - is the console. A file
  that holds anything else is refused, and a write that fails gives an error on status.

  It runs until the blocks that feed it have ended. "Blocks that feed it" matters only if some
  are from other modules: count them all then.
file_format: 1
