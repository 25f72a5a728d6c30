#include "arrays.h"

PYBIND11_MODULE(kernelsense_python, m)
{
    py::module::import("gnuradio.gr"); // for the blocks' base classes

    py::register_local_exception_translator([](std::exception_ptr thrown) {
        try {
            std::rethrow_exception(std::move(thrown));
        } catch (const std::filesystem::filesystem_error& error) {
            errno = error.code().value();
            PyErr_SetFromErrnoWithFilename(PyExc_OSError, error.path1().c_str());
        } catch (const std::invalid_argument& error) { // it may quote a name that is not UTF-8
            const auto text =
                py::reinterpret_steal<py::object>(PyUnicode_DecodeFSDefault(error.what()));
            PyErr_SetObject(PyExc_ValueError, text.ptr());
        }
    });

    using namespace gr::kernelsense;
    bind_machine(m);
    bind_kernels(m);
    bind_templates(m);
    bind_sensing(m);
    bind_change(m);
    bind_scanning(m);
    bind_segmentation(m);
    bind_blocks(m);
    bind_survey(m);
    bind_outputs(m);
    bind_defaults(m);
}
