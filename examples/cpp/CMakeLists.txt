# An outside program: cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.20)
project(find_tone LANGUAGES CXX C)

find_package(gnuradio-kernelsense 0.2 REQUIRED)
add_executable(find_tone find_tone.cc)
target_link_libraries(find_tone gnuradio::gnuradio-kernelsense)
