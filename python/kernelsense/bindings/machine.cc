// What concerns the processor and its memory: threads, SIMD, stored numbers, and their limits.
#include "arrays.h"
#include "dsp/convert.h"
#include "dsp/fourier.h"
#include "simd/simd.h"
#include "simd/simd_targets.h"

#include <gnuradio/kernelsense/threads.h>

namespace gr::kernelsense {

void bind_machine(py::module& m)
{
    m.def("set_threads", set_threads);
    m.def("threads", threads);
    m.def("to_float", [](const py::array& stored) {
        require((stored.flags() & py::array::c_style) != 0,
                "stored samples must be contiguous");
        array<float> out(stored.size());
        released([in = stored.data(), kind = stored.dtype().kind(), bytes = stored.itemsize(),
                  count = stored.size(),
                  values = out.mutable_data()] { to_float(in, kind, bytes, count, values); });
        return out;
    });
    m.def("multiply_adds", simd::multiply_adds);
    m.def("transforms", [](index_t size, bool iq, std::size_t count) {
        return py::cpp_function([transform = std::make_shared<fourier>(size, iq), count] {
            for (std::size_t i = 0; i < count; ++i) {
                transform->execute();
            }
        });
    });
    m.def("simd_targets", simd::targets);
    m.def("use_simd_target", simd::use_target);
}

} // namespace gr::kernelsense
