#include "arrays.h"

#include <gnuradio/kernelsense/kernel.h>
#include <gnuradio/kernelsense/theory.h>

namespace gr::kernelsense {
namespace {

void bind_theory(py::module m)
{
    using namespace theory;
    m.def("ftm_density", py::vectorize(ftm_density), "rho"_a, "n"_a,
          "Equation (38): the density of rho for FTM in real white noise.");
    m.def("gaussian_density", py::vectorize(gaussian_density), "rho"_a, "dimension"_a,
          "Corollary 3: its approximation, N(0, 1 / dimension).");
    m.def("ftm_p_value", py::vectorize(ftm_p_value), "similarity"_a, "n"_a, py::kw_only(),
          "iq"_a = false,
          "The exact chance that FTM's |rho| exceeds this in white noise, with frames apart.");
    m.def("ftm_threshold", py::vectorize(ftm_threshold), "pfa"_a, "n"_a, py::kw_only(),
          "iq"_a = false, "The exact threshold for FTM: the inverse of ftm_p_value.");
    m.def("gaussian_threshold", py::vectorize(gaussian_threshold), "pfa"_a, "dimension"_a,
          "Equation (41) with dimension n, (43) with effective_dimension and (44) with "
          "quadratic_dimension.");
    m.def("effective_dimension", effective_dimension, "similarities"_a,
          "Equation (42), from values of |rho| in noise.");
    m.def("quadratic_dimension", quadratic_dimension, "n"_a, py::kw_only(),
          "with_offset"_a = true, "The dimension of the degree-2 kernel's feature space.");
    m.def("concentration_bound", concentration_bound, "kernel"_a, "epsilon"_a, "frames"_a,
          "radius"_a, "eigengap"_a, py::kw_only(), "centered"_a = false,
          "Theorems 2 and 3: a bound on P(|rho - E rho| > epsilon), or 1 where they say "
          "nothing.");
}

template <class T>
array<T> gram_array(const kernel& k, const array<T>& x, const array<T>& y)
{
    const auto left = rows_of(x);
    const auto right = rows_of(y);
    require(static_cast<double>(left.rows) * right.rows <= 2e9,
            "a Gram matrix holds at most 2e9 entries, not {} by {}", left.rows, right.rows);
    array<T> out({ left.rows, right.rows });
    released([&, entries = out.mutable_data()] { gram(k, left, right, entries); });
    return out;
}

std::string describe(const kernel& k)
{
    if (k.kind() == kernel::family::polynomial) {
        return fmt::format("Kernel.polynomial({}, {})", k.degree(), k.offset());
    }
    return fmt::format("Kernel.{}({})", k.name(),
                       k.sigma() ? fmt::format("{}", *k.sigma()) : "");
}

} // namespace

void bind_kernels(py::module& m)
{
    py::class_<kernel>(m, "Kernel",
                       "A similarity k(x, y). A sigma left out is chosen from the data.")
        .def_static("linear", &kernel::linear)
        .def_static("polynomial", &kernel::polynomial, "degree"_a = kernel::default_degree,
                    "offset"_a = kernel::default_offset)
        .def_static("gaussian", &kernel::gaussian, "sigma"_a = py::none())
        .def_static("chi2", &kernel::chi2, "sigma"_a = py::none())
        .def_static("named", &kernel::named, "name"_a, "degree"_a = kernel::default_degree,
                    "offset"_a = kernel::default_offset, "sigma"_a = py::none())
        .def_property_readonly("name", &kernel::name)
        .def_property_readonly("degree", &kernel::degree)
        .def_property_readonly("offset", &kernel::offset)
        .def_property_readonly("sigma", &kernel::sigma)
        .def("__repr__", describe)
        .def(
            "__eq__",
            [](const kernel& a, const kernel& b) { return describe(a) == describe(b); },
            py::is_operator())
        .def(py::pickle(
            [](const kernel& k) {
                return py::make_tuple(k.name(), k.degree(), k.offset(), k.sigma());
            },
            [](const py::tuple& t) {
                return kernel::named(t[0].cast<std::string>(), t[1].cast<int>(),
                                     t[2].cast<double>(), t[3].cast<std::optional<double>>());
            }));

    m.def("gram", gram_array<double>);
    m.def("gram_float32", gram_array<float>);
    m.def("kftm_similarity", [](const kernel& k, const array<double>& training,
                                const array<double>& received, bool centered, bool iq) {
        return released([&, x = rows_of(training), y = rows_of(received)] {
            return kftm_similarity(k, x, y, centered, iq);
        });
    });
    bind_theory(m.def_submodule("theory", "The KFTM paper's closed forms."));
}

} // namespace gr::kernelsense
