#include "noise/impulse_blanker.h"

namespace gr::kernelsense {

void blank(Eigen::Map<floats> samples)
{
    constexpr index_t block = 32;         // floats
    constexpr index_t neighbourhood = 15; // blocks; a longer burst is a signal, and is kept
    constexpr float loud = 2;             // times the median: four deviations of Gaussian noise
    Eigen::Map<matrix<float>> blocks(samples.data(), samples.size() / block, block);
    const floats powers = blocks.rowwise().squaredNorm();
    for (index_t first = 0; first < powers.size() && powers.size() >= neighbourhood;
         first += neighbourhood) {
        const Eigen::Array<float, neighbourhood, 1> around =
            powers.segment<neighbourhood>(std::min(first, powers.size() - neighbourhood));
        const auto median = static_cast<float>(quantile(around, 0.5));
        for (index_t i = first; i < std::min(first + neighbourhood, powers.size()); ++i) {
            if (powers[i] > loud * median && median > 0) {
                blocks.row(i) *= median / powers[i];
            }
        }
    }
}

} // namespace gr::kernelsense
