#include "modules/remote/socket.hpp"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

namespace hawk::remote {
namespace {

using Endpoints = std::shared_ptr<addrinfo>;

Endpoints look_up_host(const Address& address, int flags) {
  addrinfo hints{}, *found = nullptr;
  hints.ai_socktype = SOCK_STREAM;
  hints.ai_flags = flags | AI_NUMERICSERV;
  const int code = ::getaddrinfo(address.place.c_str(), address.port.c_str(), &hints, &found);
  if (code == 0) return {found, ::freeaddrinfo};
  if (flags & AI_NUMERICHOST) return nullptr;
  throw Fault(std::string("its host was not found: ") + ::gai_strerror(code));
}

// Returns an empty Fd and sets errno if the connection fails.
Fd try_connect(const sockaddr* endpoint, socklen_t length, const Deadline& deadline) {
  Fd socket(::socket(endpoint->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!socket) return socket;
  int error = ::connect(socket.get(), endpoint, length) == 0 ? 0 : errno;
  // A local server's backlog is full when many ranks start together.
  while (error == EAGAIN) {
    deadline.check();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    error = ::connect(socket.get(), endpoint, length) == 0 ? 0 : errno;
  }
  if (error == EINPROGRESS) {
    wait_for(socket, POLLOUT, deadline);
    socklen_t size = sizeof error;
    ::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  }
  if (error != 0) socket = Fd();
  errno = error;
  return socket;
}

}  // namespace

Fd connect_socket(const Options& options, const Deadline& deadline) {
  const Address& address = options.address;
  if (address.kind == Address::unix_socket) {
    sockaddr_un local{AF_UNIX, {}};
    address.place.copy(local.sun_path, sizeof local.sun_path - 1);
    Fd socket = try_connect(reinterpret_cast<const sockaddr*>(&local), sizeof local, deadline);
    if (!socket) throw Fault(last_error());
    return socket;
  }
  auto endpoints = look_up_host(address, AI_NUMERICHOST);
  if (!endpoints) {
    endpoints =
        run_within(options.timeout, [address](Deadline&) { return look_up_host(address, 0); });
  }
  for (const addrinfo* each = endpoints.get(); each; each = each->ai_next) {
    if (Fd socket = try_connect(each->ai_addr, each->ai_addrlen, deadline)) {
      const int on = 1;
      ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      return socket;
    }
  }
  throw Fault(last_error());
}

int wait_for(const Fd& socket, int events, const Deadline& deadline) {
  for (;; deadline.check()) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline.end() - Clock::now());
    pollfd wanted{socket.get(), static_cast<short>(events), 0};
    const auto wait = static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, 60'000));
    if (::poll(&wanted, 1, wait) > 0) return wanted.revents;
  }
}

}  // namespace hawk::remote
