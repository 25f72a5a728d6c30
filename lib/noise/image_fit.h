#pragma once

#include <algorithm>
#include <complex>

namespace gr::kernelsense {

//! The strongest image of a receiver, -17 dB. AM and BPSK at DC mirror themselves at 0 dB.
constexpr double worst_image = 0.02;

//! Without the checks for infinity that make operator* slow.
template <class Complex>
Complex times(Complex a, Complex b)
{
    return { a.real() * b.real() - a.imag() * b.imag(),
             a.real() * b.imag() + a.imag() * b.real() };
}

//! The least-squares fit of some bins' mirrors to their conjugates.
struct image_fit {
    std::complex<double> product = 0;
    double energy = 0;
    double mirror_energy = 0;
    double count = 0;

    void add(std::complex<double> own, std::complex<double> mirror, double weight = 1)
    {
        product += weight * times(own, mirror);
        energy += weight * std::norm(own);
        mirror_energy += weight * std::norm(mirror);
        count += weight;
    }
    std::complex<float> imbalance() const
    {
        return static_cast<std::complex<float>>(product / energy);
    }
    double coherence() const
    {
        return std::min(1.0, std::norm(product) / (energy * mirror_energy));
    }
    //! The mean power in a mirror that is not the image.
    double residual() const { return (1 - coherence()) * mirror_energy / count; }
    //! -log p, if there is no image.
    double evidence() const { return -std::log1p(-coherence()) * (count - 1); }
};

} // namespace gr::kernelsense
