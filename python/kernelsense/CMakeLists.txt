find_package(pybind11 2.9 REQUIRED)
include(GrPython) # sets GR_PYTHON_DIR, where GNU Radio's modules go under this prefix

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cc)
pybind11_add_module(kernelsense_python NO_EXTRAS ${sources})
compile_by_folder(kernelsense_python ${sources})
target_link_libraries(kernelsense_python PRIVATE gnuradio-kernelsense kernelsense-private)
# Unless we give pybind11's ABI the name that GNU Radio does, our blocks cannot find their base
# classes. conda-forge's GNU Radio sets that name in the macros that it gives to modules.
file(READ ${Gnuradio_DIR}/GrPybind.cmake macros)
string(REGEX MATCHALL "PYBIND11_[A-Z_]+=\"[^\"]*\"" abi_names "${macros}")
# Debian's has its own compiler's ABI revision in the name. Those revisions only mend the mangling
# of rare names, so that a newer GCC can share its classes.
if(NOT abi_names)
    execute_process(
        COMMAND ${PYTHON_EXECUTABLE} -c "from gnuradio.gr import gr_python as m; print(m.__file__)"
        OUTPUT_VARIABLE radio_bindings OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    file(STRINGS ${radio_bindings} radio_abi REGEX "^__pybind11_internals_")
    if(radio_abi MATCHES "_cxxabi[0-9]+")
        set(abi_names "PYBIND11_BUILD_ABI=\"${CMAKE_MATCH_0}\"")
    endif()
endif()
target_compile_definitions(kernelsense_python PRIVATE ${abi_names})
# Glue is not worth optimising, and takes most of the build if it is.
target_compile_options(kernelsense_python PRIVATE $<$<CONFIG:Release>:-O1>)

set(package_dir ${GR_PYTHON_DIR}/gnuradio/kernelsense)
cmake_path(ABSOLUTE_PATH package_dir BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE full_package_dir)
file(RELATIVE_PATH to_library ${full_package_dir} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(kernelsense_python PROPERTIES INSTALL_RPATH "$ORIGIN/${to_library}")
install(TARGETS kernelsense_python DESTINATION ${package_dir})
install(DIRECTORY ./ DESTINATION ${package_dir}
    PATTERN bindings EXCLUDE PATTERN __pycache__ EXCLUDE PATTERN CMakeLists.txt EXCLUDE)
set(GR_PYTHON_DIR ${GR_PYTHON_DIR} PARENT_SCOPE)
