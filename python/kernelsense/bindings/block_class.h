#pragma once

#include <gnuradio/block.h>

#include <pybind11/pybind11.h>

namespace gr::kernelsense {

template <class Block, class... Bases>
using block_class =
    pybind11::class_<Block, Bases..., gr::block, gr::basic_block, std::shared_ptr<Block>>;

} // namespace gr::kernelsense
