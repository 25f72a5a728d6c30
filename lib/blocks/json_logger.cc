#include "blocks/message_sink.h"
#include "blocks/ports.h"
#include "events/line_log.h"

#include <gnuradio/kernelsense/json_logger.h>
#include <gnuradio/kernelsense/messages.h>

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
        d_log.append(to_json_line(message));
    }

    line_log d_log;
};

} // namespace

json_logger::sptr json_logger::make(const std::filesystem::path& path, int producers)
{
    return gnuradio::make_block_sptr<json_logger_impl>(path, producers);
}

} // namespace gr::kernelsense
