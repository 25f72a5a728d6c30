# What building and testing against conda-forge's GNU Radio needs. radioconda has much of it.
name: gr-kernelsense
channels: [conda-forge, nodefaults]
dependencies:
  - gnuradio-core >=3.10
  - gnuradio-grc
  - gnuradio-zeromq
  # To build. pybind11-abi, which GNU Radio brings, picks the pybind11 that it was built with.
  - gcc_linux-64 >=16
  - gxx_linux-64 >=16
  - cmake >=4.4
  - ninja
  - pkg-config
  - pybind11
  - eigen
  - libboost-devel
  - libhwy
  - nlohmann_json
  # To run.
  - scipy
  - matplotlib-base
  - pysoundfile
  - tqdm
  - jinja2
  - charset-normalizer
  # To test. The examples' blocks must be known, but no radio or screen is opened.
  - cppunit
  - pytest
  - pytest-xdist
  - scikit-learn
  - distributed
  - pyzmq
  - gnuradio-qtgui
  - gnuradio-uhd
  - py-opencv
