#include "segment/cepstra.h"
#include "segment/codebook.h"
#include "settings.h"

#include <gnuradio/kernelsense/segmentation.h>

namespace gr::kernelsense {

void bind_segmentation(py::module& m)
{
    settings_class<segment_settings>(m, "SegmentSettings")
        .def_readwrite("kernel", &segment_settings::similarity)
        .def_readwrite("cuts", &segment_settings::cuts)
        .def_readwrite("penalty", &segment_settings::penalty)
        .def_readwrite("min_size", &segment_settings::min_size);
    m.def("segment", [](const py::array& x, const segment_settings& settings) {
        return with_rows(
            x, [&](auto rows) { return released([&] { return segment(rows, settings); }); });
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
