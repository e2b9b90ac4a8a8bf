#include "outputs/job_queue.hpp"

namespace fieldwalk::outputs {

JobQueue::~JobQueue() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

std::shared_future<void> JobQueue::push(std::function<void()> job) {
  constexpr std::size_t most_jobs = 4;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return jobs_.size() < most_jobs; });
  if (error_) std::rethrow_exception(error_);
  if (!thread_.joinable()) thread_ = std::thread([this] { serve(); });
  jobs_.push_back({std::move(job), {}});
  changed_.notify_all();
  return jobs_.back().done.get_future().share();
}

std::exception_ptr JobQueue::drain() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return jobs_.empty(); });
  return error_;
}

void JobQueue::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return closing_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    Job& job = jobs_.front();
    std::exception_ptr error = error_;
    lock.unlock();
    try {
      if (!error) job.work();
    } catch (...) {
      error = std::current_exception();
    }
    job.work = nullptr;
    lock.lock();
    error_ = error;
    error ? job.done.set_exception(error) : job.done.set_value();
    jobs_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace fieldwalk::outputs
