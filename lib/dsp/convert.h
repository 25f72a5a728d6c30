#pragma once

#include <cstddef>

namespace gr::kernelsense {

/*!
 * \brief Stored numbers as floats, with an integer's full scale at one.
 *
 * `kind` is 'i', 'u' or 'f', as in NumPy. Unsigned numbers have their zero halfway between the
 * middle two codes, as an RTL-SDR's have.
 */
void to_float(const void* stored, char kind, std::size_t bytes, std::size_t count, float* out);

} // namespace gr::kernelsense
