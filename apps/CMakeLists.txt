# The command finds its package from where it lies, so a private prefix needs no PYTHONPATH.
cmake_path(ABSOLUTE_PATH GR_PYTHON_DIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE full_python_dir)
file(RELATIVE_PATH TO_PYTHON_DIR ${CMAKE_INSTALL_FULL_BINDIR} ${full_python_dir})
configure_file(kernelsense.in kernelsense @ONLY)
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/kernelsense TYPE BIN)
