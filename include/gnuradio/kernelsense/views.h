#pragma once

#include <complex>
#include <cstddef>
#include <vector>

namespace gr::kernelsense {

//! Borrowed vectors, one in each row. A stride under `cols` makes the rows overlap.
template <class T>
struct rows_view {
    const T* data = nullptr;
    std::size_t rows = 0;
    std::size_t cols = 0;
    std::size_t stride = 0;

    rows_view() = default;
    rows_view(const T* first, std::size_t n_rows, std::size_t n_cols, std::size_t step = 0)
        : data(first), rows(n_rows), cols(n_cols), stride(step != 0 ? step : n_cols)
    {
    }

    const T* row(std::size_t i) const { return data + i * stride; }
    rows_view slice(std::size_t first, std::size_t count) const
    {
        return { row(first), count, cols, stride };
    }
};

//! Borrowed real or IQ samples. IQ is stored as I then Q.
struct sample_view {
    const float* data = nullptr;
    std::size_t size = 0; //!< samples, not floats
    bool iq = false;

    sample_view() = default;
    sample_view(const float* first, std::size_t count, bool is_iq = false)
        : data(first), size(count), iq(is_iq)
    {
    }
    sample_view(const std::complex<float>* first, std::size_t count)
        : data(reinterpret_cast<const float*>(first)), size(count), iq(true)
    {
    }

    std::size_t width() const { return iq ? 2 : 1; }
    std::size_t floats() const { return size * width(); }
    sample_view slice(std::size_t first, std::size_t count) const
    {
        return { data + first * width(), count, iq };
    }
};

//! Owned real or IQ samples.
struct sample_buffer {
    std::vector<float> data;
    bool iq = false;

    std::size_t size() const { return data.size() / (iq ? 2 : 1); }
    sample_view view() const { return { data.data(), size(), iq }; }
    void append(sample_view more)
    {
        iq = more.iq;
        data.insert(data.end(), more.data, more.data + more.floats());
    }
};

} // namespace gr::kernelsense
