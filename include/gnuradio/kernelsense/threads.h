#pragma once

#include <cstddef>

namespace gr::kernelsense {

//! Lets the maths that this thread calls use `count` threads, or with 0 one for each core.
//! The default is one. Results do not depend on it.
void set_threads(std::size_t count);

std::size_t threads();

} // namespace gr::kernelsense
