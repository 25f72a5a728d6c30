#pragma once

#include "base/dense.h"

namespace gr::kernelsense {

/*!
 * \brief Removes the steps that a change of gain makes in a receiver's DC offset.
 *
 * Left in, each would spread around DC like a narrow signal. The samples have had their mean,
 * `dc`, taken off. They are left alone unless a few steps, each smaller than the offset,
 * explain all of their slow motion: anything else may be a signal. Returns whether any was
 * removed.
 */
bool remove_dc_steps(Eigen::Map<floats> samples, bool iq, const Eigen::Array2f& dc);

} // namespace gr::kernelsense
