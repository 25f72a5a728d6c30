pkg_check_modules(cppunit REQUIRED IMPORTED_TARGET cppunit)
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(qa_kernelsense ${sources})
target_link_libraries(qa_kernelsense PRIVATE gnuradio-kernelsense kernelsense-private PkgConfig::cppunit)
target_compile_options(qa_kernelsense PRIVATE $<$<CONFIG:Release>:-O1>)
# Not GR_ADD_TEST, which forces VOLK's generic code and so hides the fast paths.
add_test(NAME qa_kernelsense COMMAND qa_kernelsense)
