#pragma once

#include <gnuradio/kernelsense/threads.h>

#include <functional>

namespace gr::kernelsense {

//! Calls work(item, worker) for each item under `count`. Workers are numbered under threads(),
//! and each does one item at a time.
void in_parallel(std::size_t count,
                 const std::function<void(std::size_t item, std::size_t worker)>& work);

} // namespace gr::kernelsense
