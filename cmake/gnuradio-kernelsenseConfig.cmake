cmake_policy(SET CMP0148 OLD) # GNU Radio 3.10 finds Python with FindPythonInterp
include(CMakeFindDependencyMacro)
find_dependency(Gnuradio 3.10)
include("${CMAKE_CURRENT_LIST_DIR}/gnuradio-kernelsenseTargets.cmake")
