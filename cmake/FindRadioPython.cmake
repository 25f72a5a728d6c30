# The bindings must be built for the Python that GNU Radio was built for. That one lies beside
# GNU Radio's own programs, and need not be the first on PATH.
find_program(GNURADIO_CONFIG_INFO gnuradio-config-info REQUIRED)
get_filename_component(radio_bin ${GNURADIO_CONFIG_INFO} DIRECTORY)
find_program(PYTHON_EXECUTABLE python3 HINTS ${radio_bin} REQUIRED)
