#pragma once

#include <utility>

namespace gr::kernelsense {

//! Gives a block whose make() starts with `bool iq` its conventional _c and _f names.
template <class Block, bool iq>
struct typed_block {
    using sptr = typename Block::sptr;

    template <class... Args>
    static sptr make(Args&&... args)
    {
        return Block::make(iq, std::forward<Args>(args)...);
    }
};

} // namespace gr::kernelsense
