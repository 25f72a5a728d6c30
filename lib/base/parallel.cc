#include "base/parallel.h"

#include "base/require.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <utility>
#include <vector>

namespace gr::kernelsense {

namespace {

thread_local std::size_t allowed = 1;

//! Keeps a loop within a parallel loop from starting threads of its own.
class one_thread
{
public:
    ~one_thread() { allowed = d_before; }

private:
    std::size_t d_before = std::exchange(allowed, 1);
};

} // namespace

void set_threads(std::size_t count)
{
    require(count <= 1024, "threads must be at most 1024, not {}", count);
    allowed = count > 0 ? count : std::max(1U, std::thread::hardware_concurrency());
}

std::size_t threads() { return allowed; }

void in_parallel(std::size_t count,
                 const std::function<void(std::size_t item, std::size_t worker)>& work)
{
    const std::size_t workers = std::min(count, allowed);
    const one_thread meanwhile;
    std::atomic<std::size_t> next = 0;
    const auto take_items = [&](std::size_t worker) {
        for (std::size_t item = next++; item < count; item = next++) {
            work(item, worker);
        }
    };
    std::vector<std::future<void>> others;
    for (std::size_t worker = 1; worker < workers; ++worker) {
        others.push_back(std::async(std::launch::async, take_items, worker));
    }
    take_items(0);
    for (std::future<void>& other : others) {
        other.get();
    }
}

} // namespace gr::kernelsense
