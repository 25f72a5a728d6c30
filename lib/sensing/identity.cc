// Whether a signal that a template detected is its transmitter.
#include "sensing/detection.h"
#include "stats/laws.h"

namespace gr::kernelsense {

identity template_test::describe(const observation& seen, scratch& space,
                                 const detection& found, double needed) const
{
    std::optional<identity> whole;
    bool fits = true;
    for (std::size_t i = 0; i < d_detectors.size(); ++i) {
        if (!space[i].neg_log_p) {
            continue;
        }
        const identity own = d_detectors[i].method->identify(seen, *space[i].space);
        fits = fits && own.fits;
        space[i].remark = own.fits ? "" : ", but does not fit";
        if (i != found.leading && *space[i].neg_log_p <= needed) {
            continue;
        }
        // The first of a template's features measures best, unless the signal does not fit it.
        identity& first = whole ? *whole : whole.emplace(own);
        first.least_snr = std::max(first.least_snr, own.least_snr);
        first.snr_db = first.fits && !std::isnan(first.snr_db) ? first.snr_db : own.snr_db;
    }
    identity described = whole.value_or(identity());
    described.fits = fits;
    described.detail.clear();
    return described;
}

void template_test::confirm(const observation& seen, scratch& space, double needed,
                            identity& whole) const
{
    for (std::size_t i = 0; i < d_detectors.size() && !whole.confirmed; ++i) {
        const calibrated_detector& d = d_detectors[i];
        finding& own = space[i];
        const auto is_seen = [&] {
            return d.confirm_share > 0 &&
                   best_of(own.neg_log_p.value_or(0), 1 / d.confirm_share) > needed;
        };
        if (!is_seen()) {
            if (const auto there = d.method->follow(
                    seen, *own.space,
                    { whole, own.neg_log_p.has_value(), best_of(needed, d.confirm_share) })) {
                own.neg_log_p = there;
            }
        }
        if (is_seen()) {
            const identity told = d.method->identify(seen, *own.space);
            whole.confirmed = whole.fits = true;
            whole.pilot_only = false;
            whole.detail = told.detail;
            whole.carrier_offset =
                std::isnan(told.carrier_offset) ? whole.carrier_offset : told.carrier_offset;
            own.remark = ", which confirms it";
        }
    }
}

identity template_test::identify(const observation& seen, scratch& space,
                                 const detection& found, double needed) const
{
    identity whole = describe(seen, space, found, needed);
    confirm(seen, space, needed, whole);
    bool is_lacking = false;
    for (std::size_t i = 0; i < d_detectors.size() && !whole.confirmed; ++i) {
        const calibrated_detector& d = d_detectors[i];
        // What a weak kind of evidence detects, a far more sensitive one cannot have missed.
        const bool is_far_better = d.confirm_share > 0 && !d.method->plays().is_optional &&
                                   d.share > d_detectors[found.leading].share;
        const testimony says = space[i].neg_log_p
                                   ? d.method->testify(*space[i].space, whole.least_snr)
                                   : testimony::unsure;
        if (is_far_better || says == testimony::lacking) {
            is_lacking = true;
            space[i].remark = ", which rules it out";
        }
        if (says == testimony::agrees) {
            whole.fits = true;
            const identity own = d.method->identify(seen, *space[i].space);
            whole.margins = own.margins;
            if (!std::isnan(own.snr_db)) { // the spectrum may have measured a neighbour
                whole.snr_db = own.snr_db;
                whole.carrier_offset =
                    std::isnan(own.carrier_offset) ? whole.carrier_offset : own.carrier_offset;
            }
        }
    }
    whole.fits = whole.fits && !is_lacking;
    return whole;
}

std::string template_test::explanation(const scratch& space) const
{
    std::string text;
    for (std::size_t i = 0; i < d_detectors.size(); ++i) {
        const detector& method = *d_detectors[i].method;
        std::string found = space[i].neg_log_p ? method.remark(*space[i].space) : "not used";
        if (found.empty()) {
            found = fmt::format("p = {:.2g}", std::exp(-space[i].neg_log_p.value_or(0)));
        }
        text += fmt::format("{}{}{}{}: {}{}", i > 0 ? "; " : "", d_name,
                            d_name.empty() ? "" : ", ", method.name(), found, space[i].remark);
    }
    return text;
}

} // namespace gr::kernelsense
