# An outside program: cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 4.4)
project(find_tone LANGUAGES CXX C)

set(CMAKE_CXX_STANDARD 17) # or any later one
find_package(gnuradio-kernelsense 0.2 REQUIRED)
add_executable(find_tone find_tone.cc)
target_link_libraries(find_tone gnuradio::gnuradio-kernelsense)
