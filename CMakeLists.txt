cmake_minimum_required(VERSION 4.4)
project(gr-kernelsense VERSION 0.3.0 LANGUAGES CXX C)

option(ENABLE_PYTHON "Build the Python package, the command and the GRC blocks" ON)
option(ENABLE_TESTING "Build the C++ tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
    message(FATAL_ERROR "GCC 16 or later is needed, not ${CMAKE_CXX_COMPILER_VERSION}")
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF) # there are none, and a scanned file is compiled alone
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

cmake_policy(SET CMP0148 OLD) # GNU Radio 3.10 finds Python with FindPythonInterp
include(GNUInstallDirs)
include(cmake/FindRadioPython.cmake)
find_package(Gnuradio 3.10 REQUIRED COMPONENTS fft)
find_package(Eigen3 REQUIRED NO_MODULE) # 3.4 or 5, which do not accept each other's numbers
find_package(hwy REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(fftw REQUIRED IMPORTED_TARGET fftw3f)

# Most of a file's compile time goes on Eigen's or pybind11's headers, so a folder's files are
# compiled as one. Their private names must therefore differ.
function(compile_by_folder target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    foreach(source ${ARGN})
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(GET folder FILENAME group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
endfunction()

add_compile_options(-Wall -Wextra -fno-math-errno -fno-semantic-interposition)

add_subdirectory(lib)
install(DIRECTORY include/gnuradio TYPE INCLUDE)
if(ENABLE_PYTHON)
    add_subdirectory(python/kernelsense)
    add_subdirectory(apps)
    install(DIRECTORY grc/ DESTINATION ${CMAKE_INSTALL_DATADIR}/gnuradio/grc/blocks)
    install(DIRECTORY examples/ DESTINATION ${CMAKE_INSTALL_DATADIR}/gnuradio/examples/kernelsense)
endif()
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})
add_custom_target(uninstall
    COMMAND sh -c "tr '\\n' '\\0' < install_manifest.txt | xargs -0 rm -fv" VERBATIM)
if(ENABLE_TESTING)
    enable_testing()
    add_subdirectory(lib/qa)
endif()
