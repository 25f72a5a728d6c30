file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "/qa/[^/]*$")
add_library(gnuradio-kernelsense SHARED ${sources})
list(FILTER sources EXCLUDE REGEX "/simd/[^/]*$") # Highway's files include themselves
compile_by_folder(gnuradio-kernelsense ${sources})

# What code needs in order to include the private headers, as the C++ tests do.
add_library(kernelsense-private INTERFACE)
target_include_directories(kernelsense-private INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
# Arrays start on a cache line, or each of the widest vectors would straddle two.
target_compile_definitions(kernelsense-private INTERFACE
    EIGEN_MAX_ALIGN_BYTES=64 EIGEN_MAX_STATIC_ALIGN_BYTES=16)
target_link_libraries(kernelsense-private INTERFACE
    Eigen3::Eigen fmt::fmt gnuradio::gnuradio-fft hwy::hwy nlohmann_json::nlohmann_json
    PkgConfig::fftw Threads::Threads Volk::volk)

target_link_libraries(gnuradio-kernelsense
    PUBLIC gnuradio::gnuradio-runtime
    PRIVATE $<BUILD_INTERFACE:kernelsense-private>)
target_include_directories(gnuradio-kernelsense PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
# The public headers ask for no more, since C++20 breaks programs that use GNU Radio 3.10.5's logger.
target_compile_features(gnuradio-kernelsense PUBLIC cxx_std_17)
set_target_properties(gnuradio-kernelsense PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
# -O3 triples the time that Eigen takes to compile, and the hot loops are not in its hands.
target_compile_options(gnuradio-kernelsense PRIVATE $<$<CONFIG:Release>:-O2>)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/gnuradio-kernelsense)
install(TARGETS gnuradio-kernelsense EXPORT targets)
install(EXPORT targets NAMESPACE gnuradio:: FILE gnuradio-kernelsenseTargets.cmake
    DESTINATION ${package_dir})
include(CMakePackageConfigHelpers)
write_basic_package_version_file(gnuradio-kernelsenseConfigVersion.cmake
    COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_SOURCE_DIR}/cmake/gnuradio-kernelsenseConfig.cmake
    ${CMAKE_CURRENT_BINARY_DIR}/gnuradio-kernelsenseConfigVersion.cmake
    DESTINATION ${package_dir})
