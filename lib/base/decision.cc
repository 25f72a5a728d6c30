#include <gnuradio/kernelsense/decision.h>

#include <algorithm>
#include <array>
#include <ostream>

namespace gr::kernelsense {
namespace {

#define KERNELSENSE_CAUSE_TEXT(name, text) text,
constexpr std::array cause_names{ KERNELSENSE_CAUSES(KERNELSENSE_CAUSE_TEXT) };
constexpr std::string_view before_detail = ": ";

} // namespace

std::string name_of(state s)
{
    constexpr std::array names{ "absent", "present", "other", "invalid" };
    return names.at(static_cast<std::size_t>(s));
}

std::string name_of(const reason& r)
{
    std::string text = cause_names.at(static_cast<std::size_t>(r.kind));
    if (!text.empty() && !r.detail.empty()) {
        text += before_detail;
    }
    return text + r.detail;
}

reason reason_named(const std::string& text)
{
    const std::string name = text.substr(0, text.find(before_detail));
    const auto* const at = std::ranges::find(cause_names, name);
    if (at == cause_names.end()) {
        return { cause::unlisted, text };
    }
    return { static_cast<cause>(at - cause_names.begin()),
             text.substr(std::min(text.size(), name.size() + before_detail.size())) };
}

std::ostream& operator<<(std::ostream& out, const reason& r) { return out << name_of(r); }

} // namespace gr::kernelsense
