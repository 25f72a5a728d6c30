#include "evidence/matched_power.h"

namespace gr::kernelsense {

double best_of_many(double neg_log_p, double tries)
{
    constexpr double rare = 30; // where the union bound is exact, and before p can underflow
    const double bound = neg_log_p - std::log(tries);
    return bound > rare ? bound : -std::log(-std::expm1(-std::exp(-bound)));
}

double deflection_to_pass(double power, double looks)
{
    // It solves power = looks + d - z sqrt(looks + 2 d).
    constexpr double z = 1.2; // a little under the normal law's 1.28, since this one is skewed
    const double deviation = z + std::sqrt(std::max(0.0, z * z + 2 * power - looks));
    return std::max(0.0, (deviation * deviation - looks) / 2);
}

bool falls_short(double power, double deflection, double looks)
{
    constexpr double echo_loss = 2.5; // one 4 dB down does this to what a pilot promises
    constexpr double deviations = 2;
    const double least = deflection / echo_loss;
    return power < looks + least - deviations * std::sqrt(looks + 2 * least);
}

} // namespace gr::kernelsense
