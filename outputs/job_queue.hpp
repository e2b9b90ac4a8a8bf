#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

namespace fieldwalk::outputs {

/// Runs jobs in order on one thread. After a job has thrown, the later ones fail with the same error.
class JobQueue {
 public:
  JobQueue() = default;
  JobQueue(const JobQueue&) = delete;
  JobQueue& operator=(const JobQueue&) = delete;
  ~JobQueue();

  /// Blocks while the queue is full, which bounds the memory that jobs hold. Throws an earlier job's error.
  std::shared_future<void> push(std::function<void()> job);
  /// Waits for every job, and returns the first error.
  std::exception_ptr drain();

 private:
  struct Job {
    std::function<void()> work;
    std::promise<void> done;
  };
  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  std::exception_ptr error_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace fieldwalk::outputs
