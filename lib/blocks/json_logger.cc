#include "base/whole_file.h"
#include "blocks/message_sink.h"
#include "blocks/ports.h"

#include <gnuradio/kernelsense/json_logger.h>
#include <gnuradio/kernelsense/messages.h>

#include <fstream>
#include <iostream>

namespace gr::kernelsense {
namespace {

class json_logger_impl : public json_logger, public message_sink
{
public:
    json_logger_impl(const std::string& path, int producers)
        : gr::block("json_logger", no_ports(), no_ports()), message_sink({ "in" }, producers),
          d_out(path == "-" ? std::cout : d_file)
    {
        if (path != "-") {
            d_file.open(path, std::ios::app);
        }
        if (!d_out) {
            fail_on_file("cannot open the log", path);
        }
    }

private:
    void receive(std::size_t /*port*/, const pmt::pmt_t& message) override
    {
        const bool was_good = d_out.good();
        d_out.clear();
        if (!(d_out << to_json_line(message) + "\n" << std::flush) && was_good) {
            d_logger->error("cannot write the log: is the disk full?");
        }
    }

    std::ofstream d_file;
    std::ostream& d_out;
};

} // namespace

json_logger::sptr json_logger::make(const std::string& path, int producers)
{
    return gnuradio::make_block_sptr<json_logger_impl>(path, producers);
}

} // namespace gr::kernelsense
