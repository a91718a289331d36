#include "support/parallel.hpp"

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <utility>

namespace pyncut {
namespace {

/// Waits a little for `ready` without sleeping: a solver's next loop is usually microseconds away,
/// and waking a thread takes longer than many of those loops.
template <class Predicate>
bool spin_until(const Predicate& ready) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(300);
    while (!ready()) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        std::this_thread::yield();
    }
    return true;
}

/// Workers that join one caller at a time. Never destroyed, since they outlive `main`.
class Pool {
  public:
    /// Runs `work`, which must not throw, here and on up to `n_helpers` workers that come in time.
    /// While they finish, calls `idle` now and then, which must not throw either.
    void run(int n_helpers, const std::function<void()>& work, const std::function<void()>& idle) {
        if (n_helpers == 0 || busy_.exchange(true)) return work();
        {
            const std::lock_guard lock(mutex_);
            hire(n_helpers);
            work_ = &work;
            n_wanted_ = n_helpers;
        }
        for (int i = 0; i < n_helpers; ++i) wanted_.notify_one();
        work();
        std::unique_lock lock(mutex_);
        n_wanted_ = 0;
        lock.unlock();
        const auto finished = [&] { return n_working_ == 0; };
        for (bool done = spin_until(finished); !done;) {
            idle();
            lock.lock();
            done = finished_.wait_for(lock, std::chrono::milliseconds(10), finished);
            lock.unlock();
        }
        busy_ = false;
    }

  private:
    void hire(int n_workers) {
        try {
            for (; n_workers_ < n_workers; ++n_workers_) std::thread([this] { serve(); }).detach();
        } catch (const std::system_error&) {
            // The system allows no more threads; those that exist take all the pieces.
        }
    }

    void serve() {
        const auto wanted = [&] { return n_wanted_ > 0; };
        while (true) {
            const bool seen = spin_until(wanted);
            std::unique_lock lock(mutex_);
            if (seen && !wanted()) continue;
            wanted_.wait(lock, wanted);
            --n_wanted_;
            ++n_working_;
            lock.unlock();
            (*work_)();
            lock.lock();
            if (--n_working_ == 0) finished_.notify_one();
        }
    }

    std::mutex mutex_;
    std::condition_variable wanted_, finished_;
    std::atomic<bool> busy_ = false;
    std::atomic<int> n_wanted_ = 0, n_working_ = 0;
    int n_workers_ = 0;
    const std::function<void()>* work_ = nullptr;
};

// A child has none of its parent's threads, and the old pool's locks may be held for ever.
Pool* pool = [] {
    pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
    return new Pool;
}();

thread_local bool inside_loop = false;

}  // namespace

void parallel_for(Index n, Index grain, const Context& context,
                  const std::function<void(Index, Index)>& body) {
    if (n <= 0) return;
    grain = std::max<Index>(grain, 1);
    const Index n_pieces = ceil_div(n, grain);
    const Index n_threads = inside_loop ? 1 : std::min<Index>(context.n_threads(), n_pieces);

    // Each thread starts on a stretch of its own, so neighbouring pieces share its cache, and
    // then helps with the others' stretches.
    struct alignas(64) Stretch {
        std::atomic<Index> n_taken = 0;
    };
    std::vector<Stretch> stretches(n_threads);
    std::atomic<Index> n_arrived = 0;
    std::atomic<bool> failed = false;
    std::exception_ptr error;

    // Only the outermost loop abandons the job: by then it holds the error that came first.
    const bool outermost = !inside_loop;
    const auto guarded = [&](const auto& step) {
        try {
            step();
        } catch (...) {
            if (!failed.exchange(true)) error = std::current_exception();
            if (outermost) context.set_abandoned(true);
        }
    };
    const auto take_pieces = [&] {
        const Index home = n_arrived++;
        for (Index turn = 0; turn < n_threads; ++turn) {
            const Index stretch = (home + turn) % n_threads;
            const Index first = n_pieces * stretch / n_threads;
            const Index last = n_pieces * (stretch + 1) / n_threads;
            for (Index piece; !failed && (piece = first + stretches[stretch].n_taken++) < last;) {
                body(piece * grain, std::min(n, (piece + 1) * grain));
                context.poll();
            }
        }
    };
    const auto work = [&] {
        const bool was_inside = std::exchange(inside_loop, true);
        guarded(take_pieces);
        inside_loop = was_inside;
    };
    pool->run(static_cast<int>(n_threads - 1), work, [&] { guarded([&] { context.poll(); }); });
    if (!error) return;
    if (outermost) context.set_abandoned(false);
    std::rethrow_exception(error);
}

std::vector<double> parallel_sum(Index n, Index grain, Index n_sums, const Context& context,
                                 const std::function<void(Index, Index, double*)>& body) {
    // Pieces are pooled into a bounded number of runs, which bounds the partial sums' memory.
    const Index max_runs = std::clamp<Index>((Index{1} << 18) / (n_sums + 1), 8, 64);
    const Index run = grain * std::max<Index>(1, ceil_div(ceil_div(n, grain), max_runs));
    const Matrix<double> partial(ceil_div(n, run), round_up(n_sums, 8));
    parallel_for(n, run, context, [&](Index begin, Index end) {
        double* sums = partial[begin / run];
        std::fill_n(sums, n_sums, 0.0);
        for (Index first = begin; first < end; first += grain) {
            body(first, std::min(end, first + grain), sums);
            context.poll();
        }
    });
    std::vector<double> totals(n_sums);
    for (Index row = 0; row < partial.n_rows; ++row) {
        for (Index i = 0; i < n_sums; ++i) totals[i] += partial[row][i];
    }
    return totals;
}

}  // namespace pyncut
