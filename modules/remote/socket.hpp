#pragma once

#include <span>

#include "modules/remote/backend.hpp"

namespace hawk::remote {

/// A server of a Redis Cluster.
struct Server {
  std::string host, port;

  auto operator<=>(const Server&) const = default;
};

/// A connection that never blocks. Its methods throw Fault.
class Socket {
 public:
  Socket() = default;
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  virtual ~Socket() = default;

  /// Both return how many bytes they moved, which is 0 if they would have had to wait.
  virtual std::size_t send(std::string_view bytes) = 0;
  virtual std::size_t receive(std::span<char> space) = 0;
  virtual int fd() const = 0;
};

/// Both throw Fault.
std::unique_ptr<Socket> plain_socket(const Options& options, const Server& server,
                                     const Deadline& deadline);
/// Whichever server it is, its certificate must be for the host in the options.
std::unique_ptr<Socket> tls_socket(const Options& options, const Server& server);
/// Waits for any of poll's `events`. Throws Fault at the deadline.
void wait_for(int socket, int events, const Deadline& deadline);
[[noreturn]] void report_closed();

}  // namespace hawk::remote
