#include "exec/jobserver.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "hawk/error.hpp"

namespace hawk::inline exec {

Jobserver::Jobserver(std::string_view makeflags) {
  std::string address;
  for (const auto& word : split_words(makeflags).value_or(Strings())) {
    if (word.starts_with("--jobserver-auth=") || word.starts_with("--jobserver-fds=")) {
      address = word.substr(word.find('=') + 1);
    }
  }
  is_limited_ = !address.empty();
  if (!is_limited_) return;
  // An inherited pipe is opened anew, since O_NONBLOCK on its descriptor would apply to make too.
  const auto path = address.starts_with("fifo:")
                        ? address.substr(address.find(':') + 1)
                        : "/proc/self/fd/" + address.substr(0, address.find(','));
  if (const auto status = status_of(path); status && S_ISFIFO(status->st_mode)) {
    pipe_ = Fd(::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  }
}

bool Jobserver::try_to_take() {
  if (!is_limited_ || running_ == 0) return true;
  char token = 0;
  if (::read(pipe_.get(), &token, 1) != 1) return false;
  taken_ += token;
  return true;
}

Jobserver::Token::Token(Jobserver& server, const std::function<bool()>& cancelled)
    : server_(server) {
  std::unique_lock lock(server_.mutex_);
  while (!server_.try_to_take()) {
    if (cancelled && cancelled()) throw Error(ErrorKind::cancelled, "cancelled");
    server_.returned_.wait_for(lock, std::chrono::milliseconds(10));
  }
  ++server_.running_;
}

Jobserver::Token::~Token() {
  const std::lock_guard lock(server_.mutex_);
  --server_.running_;
  if (!server_.taken_.empty()) {
    std::ignore = ::write(server_.pipe_.get(), &server_.taken_.back(), 1);
    server_.taken_.pop_back();
  }
  server_.returned_.notify_one();
}

}  // namespace hawk::inline exec
