#pragma once

#include <deque>
#include <functional>
#include <future>
#include <mutex>

namespace gr::kernelsense {

//! Runs jobs in order on another thread, which lives only while there are some. Only one thread
//! may submit or wait.
class background_worker
{
public:
    ~background_worker() { wait(); }

    //! The job must not throw.
    void submit(std::function<void()> job)
    {
        const std::lock_guard lock(d_mutex);
        d_jobs.push_back(std::move(job));
        if (d_jobs.size() == 1) {
            d_thread = std::async(std::launch::async, [this] { run(); });
        }
    }

    bool is_busy() const
    {
        const std::lock_guard lock(d_mutex);
        return !d_jobs.empty();
    }

    void wait() const
    {
        if (d_thread.valid()) {
            d_thread.wait();
        }
    }

private:
    void run()
    {
        for (std::unique_lock lock(d_mutex); !d_jobs.empty(); d_jobs.pop_front()) {
            const std::function<void()>& job = d_jobs.front();
            lock.unlock();
            job();
            lock.lock();
        }
    }

    mutable std::mutex d_mutex;
    std::deque<std::function<void()>> d_jobs; //!< the first is running
    std::future<void> d_thread;
};

} // namespace gr::kernelsense
