// What every long kernel is handed: its thread count, and a way to report and to be cancelled.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <thread>

namespace pyncut {

class Context {
  public:
    /// Hears the share of the whole job that is done, and cancels the job by throwing.
    using Listener = std::function<void(double)>;

    explicit Context(int n_threads, Listener listener = {});

    int n_threads() const { return n_threads_; }

    /// The context of a step that spans the given shares of this one's work.
    Context stage(double begin, double end) const;

    /// Records the share of this stage that is done, and tells the listener now.
    void report(double share) const;

    /// Tells the listener, unless it was told lately or this is not the thread that made the
    /// context. This is cheap, so any loop may call it. It throws while the job is abandoned.
    void poll() const;

    /// The same, after recording the share of this stage that is done.
    void poll(double share) const;

    /// For a parallel loop in which one thread has failed, so that the others stop soon.
    void set_abandoned(bool abandoned) const { job_->abandoned = abandoned; }

  private:
    struct Job {
        Listener listener;
        std::thread::id owner;
        std::chrono::steady_clock::time_point last_told;
        double done;
        std::atomic<bool> abandoned = false;
    };

    void record(double share) const;
    void tell() const;

    int n_threads_;
    double begin_ = 0.0;
    double end_ = 1.0;
    std::shared_ptr<Job> job_;
};

}  // namespace pyncut
