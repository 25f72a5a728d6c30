#pragma once

#include "base/dense.h"

// Running filters on a circle, as spectra are.
namespace gr::kernelsense {

//! The mean of each value and the `reach` values on each side of it.
doubles running_mean(const doubles& values, index_t reach);
//! The same with the median, which is found at every reach / 4 values and held between.
doubles running_median(const doubles& values, index_t reach);
doubles running_max(const doubles& values, index_t reach);

//! Means of equal groups of neighbours. `groups` must divide the size.
floats group_means(const Eigen::Ref<const floats>& values, index_t groups);
//! The same band in another number of equal groups: means if they are wider, and straight lines
//! between the old groups' middles if they are narrower.
floats regrouped(const floats& values, index_t groups);

//! The value at a place between two others, on the straight line through them.
float value_at(const floats& values, double place);

//! The smallest divisor of `size` that is at least `least`, or `size` itself.
index_t divisor_from(index_t size, index_t least);

} // namespace gr::kernelsense
