#include "support/context.hpp"

#include <algorithm>
#include <stdexcept>

namespace pyncut {

using Clock = std::chrono::steady_clock;

// Often enough to feel instant; rarely enough that waiting for a host's lock costs little.
constexpr std::chrono::milliseconds poll_interval{40};

Context::Context(int n_threads, Listener listener)
    : n_threads_(std::max(n_threads, 1)),
      job_(new Job{std::move(listener), std::this_thread::get_id(), Clock::now(), 0.0}) {}

Context Context::stage(double begin, double end) const {
    Context part = *this;
    part.begin_ = begin_ + begin * (end_ - begin_);
    part.end_ = end < 1.0 ? begin_ + end * (end_ - begin_) : end_;
    return part;
}

void Context::record(double share) const {
    job_->done = std::max(job_->done, stage(0.0, share).end_);
}

void Context::report(double share) const {
    record(share);
    tell();
}

void Context::poll(double share) const {
    if (std::this_thread::get_id() == job_->owner) record(share);
    poll();
}

void Context::poll() const {
    if (job_->abandoned) throw std::runtime_error("another thread of this job has failed");
    if (std::this_thread::get_id() != job_->owner) return;
    if (Clock::now() - job_->last_told >= poll_interval) tell();
}

void Context::tell() const {
    if (job_->listener) job_->listener(job_->done);
    job_->last_told = Clock::now();
}

}  // namespace pyncut
