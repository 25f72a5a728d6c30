#pragma once

#include <boost/random/exponential_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/uniform_01.hpp>

#include <cmath>
#include <cstdint>

namespace gr::kernelsense {

//! Seeded draws that are the same with every standard library. The engine is SplitMix64.
class random_source
{
public:
    using result_type = std::uint64_t;

    explicit random_source(std::uint64_t seed) : d_state(seed) { d_state = (*this)(); }

    static constexpr result_type min() { return 0; }
    static constexpr result_type max() { return UINT64_MAX; }
    result_type operator()()
    {
        std::uint64_t z = d_state += 0x9e3779b97f4a7c15;
        z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
        z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
        return z ^ (z >> 31);
    }

    //! For counts under 2^32.
    std::size_t below(std::size_t count) { return ((*this)() >> 32) * count >> 32; }
    double uniform() { return boost::random::uniform_01<double>()(*this); }
    double normal() { return boost::random::normal_distribution<double>()(*this); }

    //! The mean of `count` unit exponentials: the power of that many noise bins.
    double mean_exponential(int count)
    {
        if (count >= 6) { // Wilson and Hilferty's cube
            const double variance = 1.0 / (9 * count);
            const double root = 1 - variance + std::sqrt(variance) * normal();
            return root * root * root;
        }
        double sum = 0;
        for (int i = 0; i < count; ++i) {
            sum += boost::random::exponential_distribution<double>()(*this);
        }
        return sum / count;
    }

    template <class Items>
    void shuffle(Items& items)
    {
        for (std::size_t i = items.size(); i > 1; --i) {
            std::swap(items[i - 1], items[below(i)]);
        }
    }

private:
    std::uint64_t d_state;
};

} // namespace gr::kernelsense
