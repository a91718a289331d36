// Work that is found as it is done, on the threads of `parallel_for`.
#pragma once

#include <condition_variable>
#include <mutex>

#include "support/parallel.hpp"

namespace pyncut {

/// Calls `work(task, add)` on `first`, and on every task that is given to `add`, in any order.
/// While there is only one task, its own parallel loops have the threads.
template <class Task, class Work>
void run_tasks(const Task& first, const Context& context, const Work& work) {
    std::vector<Task> waiting{first};
    std::mutex mutex;
    std::condition_variable changed;
    int n_running = 0;
    const auto add = [&](const Task& task) {
        const std::lock_guard lock(mutex);
        waiting.push_back(task);
        changed.notify_one();
    };
    const auto take = [&] {
        const Task task = waiting.back();
        waiting.pop_back();
        return task;
    };
    while (waiting.size() == 1) work(take(), add);

    parallel_for(waiting.empty() ? 0 : context.n_threads(), 1, context, [&](Index, Index) {
        while (true) {
            context.poll();  // This also ends the wait for a task that has thrown.
            std::unique_lock lock(mutex);
            if (waiting.empty()) {
                if (n_running == 0) return changed.notify_all();
                changed.wait_for(lock, std::chrono::milliseconds(10));
                continue;
            }
            const Task task = take();
            ++n_running;
            lock.unlock();
            work(task, add);
            lock.lock();
            --n_running;
        }
    });
}

}  // namespace pyncut
