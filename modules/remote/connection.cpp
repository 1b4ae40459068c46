#include "modules/remote/connection.hpp"

#include <hiredis/hiredis.h>
#include <poll.h>

#include "util/limits.hpp"

namespace hawk::remote {
namespace {

// An idle connection may have been closed by the server or by a firewall during a long compile.
constexpr std::chrono::seconds longest_idle(2);

std::string wire_form(const std::vector<Command>& commands) {
  std::string bytes;
  for (const Command& command : commands) {
    std::vector<const char*> words;
    std::vector<std::size_t> lengths;
    for (const auto& word : command) {
      words.push_back(word.data());
      lengths.push_back(word.size());
    }
    char* text = nullptr;
    const auto length =
        redisFormatCommandArgv(&text, static_cast<int>(words.size()), words.data(), lengths.data());
    if (length < 0) throw std::bad_alloc();
    const std::unique_ptr<char, void (*)(char*)> owner(text, redisFreeCommand);
    bytes.append(text, length);
  }
  return bytes;
}

// Refuses arrays, for which hiredis would allocate whatever length the server claims.
struct Reader {
  Reader() {
    if (!state) throw std::bad_alloc();
    functions = *state->fn;
    functions.createArray = [](const redisReadTask*, auto) -> void* { return nullptr; };
    state->fn = &functions;
  }

  // Returns null until a complete reply has arrived.
  std::unique_ptr<redisReply, void (*)(void*)> next() const {
    void* reply = nullptr;
    if (redisReaderGetReply(state.get(), &reply) != REDIS_OK)
      throw Fault("it does not answer as Redis does");
    return {static_cast<redisReply*>(reply), freeReplyObject};
  }

  redisReplyObjectFunctions functions{};
  std::unique_ptr<redisReader, void (*)(redisReader*)> state{redisReaderCreate(), redisReaderFree};
};

}  // namespace

std::vector<Reply> Connection::exchange(const std::vector<Command>& commands) {
  const std::lock_guard lock(mutex_);
  if (!failure_.empty()) throw Fault(failure_);
  try {
    Deadline deadline(options_.timeout);
    std::vector<Command> all;
    if (!socket_ || Clock::now() - last_used_ > longest_idle) {
      socket_ = options_.address.has_tls ? tls_socket(options_, server_)
                                         : plain_socket(options_, server_, deadline);
      all = greeting();
    }
    const auto greetings = std::ssize(all);
    all.insert(all.end(), commands.begin(), commands.end());
    auto replies = converse(all, deadline);
    last_used_ = Clock::now();
    for (std::ptrdiff_t i = 0; i < std::ssize(all); ++i) {
      if (replies[i].error.empty() || replies[i].is_wrong_type() || replies[i].is_redirect())
        continue;
      const auto why = censored(replies[i].error);
      if (i < greetings) throw Fault(why);
      throw Refusal(why);
    }
    replies.erase(replies.begin(), replies.begin() + greetings);
    return replies;
  } catch (const Refusal&) {
    throw;
  } catch (const std::exception& error) {
    socket_.reset();
    throw Fault(failure_ = error.what());
  }
}

std::vector<Command> Connection::greeting() const {
  const Address& address = options_.address;
  std::vector<Command> commands;
  if (!address.user.empty()) {
    commands.push_back({"AUTH", address.user, address.password});
  } else if (!address.password.empty()) {
    commands.push_back({"AUTH", address.password});
  }
  if (!address.database.empty()) commands.push_back({"SELECT", address.database});
  return commands;
}

std::vector<Reply> Connection::converse(const std::vector<Command>& commands, Deadline& deadline) {
  ++counters_[Counter::round_trips];
  const auto request = wire_form(commands);
  std::string_view unsent = request;
  const Reader reader;
  std::vector<Reply> replies;
  std::uint64_t unparsed = 0;
  while (replies.size() < commands.size()) {
    if (const auto reply = reader.next()) {
      Reply& ours = replies.emplace_back();
      unparsed = 0;
      if (reply->str) ours.text.emplace(reply->str, reply->len);
      if (reply->type != REDIS_REPLY_ERROR) continue;
      ours.error = "-" + std::exchange(ours.text, {}).value_or("");
      // A server that refuses the password may hang up at once.
      if (commands[replies.size() - 1].front() == "AUTH")
        throw Fault("it refused the user or the password");
      continue;
    }
    if (unparsed > 2 * limits::remote_entry_bytes) throw Fault("its answer is too large");
    // TLS may hold bytes that the socket has already given, so a wait comes only after a try.
    const auto got = receive_some(*reader.state, deadline);
    unparsed += got;
    if (got == 0 && send_some(unsent, deadline) == 0) {
      deadline.check();
      wait_for(socket_->fd(), unsent.empty() ? POLLIN : POLLIN | POLLOUT, deadline);
    }
  }
  return replies;
}

std::size_t Connection::send_some(std::string_view& bytes, Deadline& deadline) {
  const auto sent = bytes.empty() ? 0 : socket_->send(bytes);
  if (sent == 0) return 0;
  bytes.remove_prefix(sent);
  deadline.note_progress(sent);
  counters_[Counter::bytes_sent] += sent;
  return sent;
}

std::size_t Connection::receive_some(redisReader& reader, Deadline& deadline) {
  std::array<char, 32768> block;
  const auto got = socket_->receive(block);
  if (got == 0) return 0;
  deadline.note_progress(got);
  counters_[Counter::bytes_received] += got;
  if (redisReaderFeed(&reader, block.data(), got) != REDIS_OK) throw std::bad_alloc();
  return got;
}

// Hides the password, because a server's error can quote the command's arguments.
std::string Connection::censored(std::string text) const {
  const auto& password = options_.address.password;
  if (!password.empty()) text = replace_all(std::move(text), password, "***");
  std::erase_if(text, [](char c) { return c < ' ' || c > '~'; });
  return "it answered " + quote(text.substr(1, 160));
}

}  // namespace hawk::remote
