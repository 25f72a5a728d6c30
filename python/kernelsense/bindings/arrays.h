#pragma once

#include "base/require.h"

#include <gnuradio/kernelsense/views.h>

#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

namespace py = pybind11;
using namespace pybind11::literals;

namespace gr::kernelsense {

template <class T>
using array = py::array_t<T, py::array::c_style | py::array::forcecast>;
using unlocked = py::call_guard<py::gil_scoped_release>;

template <class T>
rows_view<T> rows_of(const array<T>& a)
{
    require(a.ndim() == 2, "expected a 2-D array, with a vector in each row, not {}-D",
            a.ndim());
    return rows_view<T>(a.data(), a.shape(0), a.shape(1));
}

//! Calls `use` with the rows, as floats if that is what they are, so that they are not copied.
template <class Use>
auto with_rows(const py::array& a, Use use)
{
    return a.dtype().is(py::dtype::of<float>()) ? use(rows_of(array<float>(a)))
                                                : use(rows_of(array<double>(a)));
}

//! The Python side has made it a contiguous float32 or complex64 array.
inline sample_view samples_of(const py::array& a)
{
    const bool iq = py::isinstance<array<std::complex<float>>>(a);
    require(a.ndim() == 1 && (iq || py::isinstance<array<float>>(a)),
            "samples must be a contiguous 1-D float32 or complex64 array");
    return { static_cast<const float*>(a.data()), static_cast<std::size_t>(a.size()), iq };
}

template <class T>
array<T> to_array(const std::vector<T>& values)
{
    return array<T>(values.size(), values.data());
}

//! Runs `work` while other Python threads go on.
template <class Work>
auto released(Work work)
{
    const py::gil_scoped_release release;
    return work();
}

//! Runs `work` likewise on a list that it adds results to, and returns them.
template <class Result, class Work>
std::vector<Result> results_of(Work work)
{
    std::vector<Result> results;
    released([&] { work(results); });
    return results;
}

//! Makes a list of a result's fields into their names.
#define KERNELSENSE_NAME(name, ...) #name,

void bind_machine(py::module& m);
void bind_kernels(py::module& m);
void bind_templates(py::module& m);
void bind_sensing(py::module& m);
void bind_change(py::module& m);
void bind_scanning(py::module& m);
void bind_segmentation(py::module& m);
void bind_blocks(py::module& m);
void bind_survey(py::module& m);
void bind_outputs(py::module& m);
void bind_defaults(py::module& m);

} // namespace gr::kernelsense
