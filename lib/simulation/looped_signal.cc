#include "simulation/looped_signal.h"

namespace gr::kernelsense {

looped_signal::looped_signal(const sample_buffer& samples, double sample_rate)
    : d_seconds(samples.size() / sample_rate)
{
    fourier forward(samples.size(), true);
    forward.samples() = array_of(samples.view());
    forward.execute();
    d_bins = forward.bins().matrix().normalized();
}

void looped_signal::tune(double offset, double sample_rate,
                         const std::function<double(double)>& gain, double start_share)
{
    const index_t size = std::max<index_t>(2, std::lround(d_seconds * sample_rate));
    if (!d_backward || d_backward->bins().size() != size) {
        d_backward.emplace(size, fourier::direction::iq_backward);
    }
    const index_t shift = std::lround(offset * d_seconds);
    const index_t own = d_bins.size();
    d_backward->bins().setZero();
    for (index_t bin = std::max(-size / 2, shift - own / 2);
         bin < std::min(size / 2, shift + own / 2); ++bin) {
        d_backward->bins()[wrap(bin, size)] =
            d_bins[wrap(bin - shift, own)] *
            static_cast<float>(std::sqrt(gain(bin / d_seconds)));
    }
    d_backward->execute();
    d_next = static_cast<index_t>(start_share * size) % size;
}

void looped_signal::add_to(Eigen::Ref<complexes> block)
{
    const auto loop = d_backward->iq_samples();
    for (index_t done = 0; done < block.size();) {
        const index_t count = std::min(block.size() - done, loop.size() - d_next);
        block.segment(done, count) += loop.segment(d_next, count);
        done += count;
        d_next = (d_next + count) % loop.size();
    }
}

} // namespace gr::kernelsense
