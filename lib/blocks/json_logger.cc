#include "blocks/message_sink.h"
#include "blocks/ports.h"
#include "events/line_log.h"

#include <gnuradio/kernelsense/json_logger.h>
#include <gnuradio/kernelsense/messages.h>

#include <fmt/format.h>

#include <utility>

namespace gr::kernelsense {
namespace {

class json_logger_impl : public json_logger, public message_sink
{
public:
    json_logger_impl(const std::filesystem::path& path, int producers)
        : gr::block("json_logger", no_ports(), no_ports()),
          message_sink({ "in" }, {}, producers), d_log(path)
    {
    }

private:
    void receive(std::size_t /*input*/, const pmt::pmt_t& message) override
    {
        if (!wait_for_room()) {
            ++d_unwritten;
            return;
        }
        d_log.append(to_json_line(message));
        if (d_unwritten > 0) {
            report_error(fmt::format("{} lines were dropped while nobody read the log",
                                     std::exchange(d_unwritten, 0)));
        }
    }

    //! A write to a full pipe could not be interrupted, so the flowgraph could not stop.
    bool wait_for_room()
    {
        constexpr std::chrono::milliseconds patience(1000); // a slow reader takes less
        while (!d_log.has_room(d_unwritten > 0 ? std::chrono::milliseconds(0) : patience)) {
            if (boost::this_thread::interruption_requested()) {
                return false;
            }
            pause();
        }
        return true;
    }

    line_log d_log;
    std::uint64_t d_unwritten = 0;
};

} // namespace

json_logger::sptr json_logger::make(const std::filesystem::path& path, int producers)
{
    return gnuradio::make_block_sptr<json_logger_impl>(path, producers);
}

} // namespace gr::kernelsense
