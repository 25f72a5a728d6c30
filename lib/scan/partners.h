#pragma once

#include "scan/channel.h"

namespace gr::kernelsense {

/*!
 * \brief The bins of a core, and of the bands that take turns with it.
 *
 * A transmitter that keys or sweeps its frequency has a steady power. So what leaves one band
 * turns up in another, which it would not if they were two transmitters. Slow turns show in the
 * rows, and quick ones in the envelope of the samples.
 */
span with_partners(const scan_plane& plane, channeliser& channels, const box& core);

} // namespace gr::kernelsense
