#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

#include "util/files.hpp"

namespace hawk::inline exec {

/// A client of make's jobserver. A process may run one job for nothing, and needs a token for each
/// further one. It is safe from several threads.
class Jobserver {
 public:
  /// The right to run one job.
  class Token {
   public:
    /// Waits for it. Throws if the wait is cancelled.
    Token(Jobserver& server, const std::function<bool()>& cancelled);
    Token(const Token&) = delete;
    Token& operator=(const Token&) = delete;
    ~Token();

   private:
    Jobserver& server_;
  };

  /// If MAKEFLAGS names no jobserver, every token is granted. If it names one that make has not
  /// passed on, there is only the free one. Call it before making any pipe, which could take the
  /// numbers of make's.
  explicit Jobserver(std::string_view makeflags);

 private:
  bool try_to_take();

  bool is_limited_ = false;
  Fd pipe_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::size_t running_ = 0;
  std::string taken_;  // Make wants the same bytes back.
};

}  // namespace hawk::inline exec
