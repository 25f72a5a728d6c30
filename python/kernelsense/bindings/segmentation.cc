#include "arrays.h"
#include "segment/cepstra.h"
#include "segment/codebook.h"

#include <gnuradio/kernelsense/segmentation.h>

namespace gr::kernelsense {

void bind_segmentation(py::module& m)
{
    m.def("segment", [](const py::array& x, std::optional<kernel> k,
                        std::optional<std::size_t> cuts, std::optional<double> penalty,
                        std::size_t min_size) {
        return with_rows(x, [&](auto rows) {
            return released([&] { return segment(rows, { k, cuts, penalty, min_size }); });
        });
    });
    m.def("mel_cepstra", [](const py::array& sound) {
        const matrix<float> cepstra =
            released([view = samples_of(sound)] { return mel_cepstra(view); });
        return array<float>({ cepstra.rows(), cepstra.cols() }, cepstra.data());
    });
    py::class_<codebook>(m, "Codebook")
        .def(py::init([](const array<float>& examples, index_t words, std::uint64_t seed) {
            return released(
                [&, rows = rows_of(examples)] { return codebook(rows, words, seed); });
        }))
        .def("spell", [](codebook& self, const array<float>& vectors) {
            return to_array(
                released([&, rows = rows_of(vectors)] { return self.spell(rows); }));
        });
}

} // namespace gr::kernelsense
