#include "modules/cluster/protocol.hpp"

#include <charconv>
#include <cstring>

#include "util/compression.hpp"
#include "util/fields.hpp"
#include "util/limits.hpp"

namespace hawk::cluster {
namespace {

constexpr std::string_view frame_mark = "hawk-worker ";
constexpr std::size_t checksum_bytes = 32, longest_head = frame_mark.size() + 20;

struct JobTag {
  enum : std::uint8_t { id = 1, word, variable, cwd, work_dir, streams, time_limit, memory };
  enum : std::uint8_t { home = 9, program, cpu, nodes, content };
};

struct ReplyTag {
  enum : std::uint8_t { id = 1, lacking, problem, status, output, errors, record };
  enum : std::uint8_t { named_absolutely = 8, written, read_with_clock };
};

[[noreturn]] void refuse_message() {
  throw Fault("it did not answer as 'hawk worker' does");
}

void for_each_field(std::string_view bytes,
                    const std::function<void(const FieldReader&)>& take) try {
  for (FieldReader field(bytes); field.next();) take(field);
} catch (const UnreadableRecord&) {
  refuse_message();
}

}  // namespace

std::string encode(const Nodes& nodes) {
  FieldWriter out;
  for (const auto& [path, node] : nodes) {
    out.texts(node.kind, path, node.content, node.kind == Node::file ? node.stamp.bytes() : "");
  }
  return out.take();
}

Nodes decode_nodes(std::string_view bytes) {
  Nodes nodes;
  for_each_field(bytes, [&](const FieldReader& field) {
    auto [path, content, stamp] = decode_texts(field.text());
    Node node{static_cast<Node::Kind>(field.tag()), std::move(content)};
    if (stamp.size() == sizeof(Stamp)) std::memcpy(&node.stamp, stamp.data(), sizeof(Stamp));
    nodes.emplace_hint(nodes.end(), std::move(path), std::move(node));
  });
  return nodes;
}

std::string encode(const Greeting& greeting) {
  return FieldWriter().text(1, greeting.version).text(2, greeting.host).take();
}

Greeting decode_greeting(std::string_view bytes) {
  Greeting greeting;
  for_each_field(bytes, [&](const FieldReader& field) {
    (field.tag() == 1 ? greeting.version : greeting.host) = printable(field.text().substr(0, 100));
  });
  return greeting;
}

std::string encode(const Job& job) {
  FieldWriter out;
  out.text(JobTag::id, job.id);
  for (const auto& word : job.command.argv) out.text(JobTag::word, word);
  for (const auto& item : job.command.environment) out.text(JobTag::variable, item);
  out.text(JobTag::cwd, job.command.cwd).text(JobTag::work_dir, job.command.work_dir);
  out.number(JobTag::streams, static_cast<std::uint8_t>(job.command.streams));
  out.number(JobTag::time_limit, job.time_limit.count()).number(JobTag::memory, job.memory_bytes);
  out.text(JobTag::home, job.home).text(JobTag::cpu, job.cpu);
  for (const auto& [path, digest] : job.programs) out.texts(JobTag::program, path, digest);
  out.text(JobTag::nodes, encode(job.nodes));
  for (const auto& content : job.contents) out.text(JobTag::content, content);
  return out.take();
}

Job decode_job(std::string_view bytes) {
  Job job;
  Command& command = job.command;
  for_each_field(bytes, [&](const FieldReader& field) {
    const auto tag = field.tag();
    if (tag == JobTag::id) job.id = field.text();
    if (tag == JobTag::word) command.argv.emplace_back(field.text());
    if (tag == JobTag::variable) command.environment.emplace_back(field.text());
    if (tag == JobTag::cwd) command.cwd = field.text();
    if (tag == JobTag::work_dir) command.work_dir = field.text();
    if (tag == JobTag::streams) command.streams = static_cast<Command::Streams>(field.number());
    if (tag == JobTag::time_limit) job.time_limit = std::chrono::milliseconds(field.number());
    if (tag == JobTag::memory) job.memory_bytes = field.number();
    if (tag == JobTag::home) job.home = field.text();
    if (tag == JobTag::cpu) job.cpu = field.text();
    if (tag == JobTag::nodes) job.nodes = decode_nodes(field.text());
    if (tag == JobTag::content) job.contents.emplace_back(field.text());
    if (tag == JobTag::program) {
      const auto texts = decode_texts(field.text());
      job.programs[texts[0]] = texts[1];
    }
  });
  if (command.argv.empty()) refuse_message();
  return job;
}

std::string encode(const Reply& reply) {
  FieldWriter out;
  const auto& [status, output, accesses, errors] = reply.outcome;
  out.text(ReplyTag::id, reply.id).text(ReplyTag::problem, reply.problem);
  for (const auto& digest : reply.lacking) out.text(ReplyTag::lacking, digest);
  out.number(ReplyTag::status, status)
      .text(ReplyTag::output, output)
      .text(ReplyTag::errors, errors);
  for (const auto& [path, access] : accesses.paths) {
    if (access.is_named_absolutely) out.text(ReplyTag::named_absolutely, path);
  }
  for (const auto& path : accesses.written) out.text(ReplyTag::written, path);
  for (const auto& path : accesses.read_with_clock) out.text(ReplyTag::read_with_clock, path);
  return out.text(ReplyTag::record, hawk::encode(reply.record)).take();
}

Reply decode_reply(std::string_view bytes) {
  Reply reply;
  FileAccesses& accesses = reply.outcome.accesses;
  for_each_field(bytes, [&](const FieldReader& field) {
    const auto tag = field.tag();
    std::string text(field.text());
    if (tag == ReplyTag::id) reply.id = text;
    if (tag == ReplyTag::lacking) reply.lacking.push_back(text);
    if (tag == ReplyTag::problem) reply.problem = printable(text);
    if (tag == ReplyTag::status) reply.outcome.status = static_cast<int>(field.number());
    if (tag == ReplyTag::output) reply.outcome.output = text;
    if (tag == ReplyTag::errors) reply.outcome.errors = text;
    if (tag == ReplyTag::named_absolutely) accesses.paths[text].is_named_absolutely = true;
    if (tag == ReplyTag::written) accesses.written.insert(text);
    if (tag == ReplyTag::read_with_clock) accesses.read_with_clock.insert(text);
    if (tag == ReplyTag::record) {
      auto record = decode(std::move(text));
      if (!record) refuse_message();
      reply.record = std::move(*record);
    }
  });
  return reply;
}

std::string to_frame(std::string_view message) {
  if (message.size() > limits::job_bytes) throw Fault("a job's files are over the limit of 1 GiB");
  auto body = message.empty() ? "" : zstd_compress(message, 1);
  if (!body.empty()) body.insert(0, sha256(body));
  return std::string(frame_mark) + std::to_string(body.size()) + "\n" + body + "\n";
}

void skip_noise(std::string& received) {
  const auto kept = std::min(received.size(), frame_mark.size());
  received.erase(0, std::min(received.find(frame_mark), received.size() - kept));
}

std::optional<std::string> take_frame(std::string& received) {
  const std::string_view bytes = received;
  const auto line_end = bytes.substr(0, longest_head).find('\n');
  if (line_end == bytes.npos && bytes.size() < longest_head) return std::nullopt;
  if (line_end == bytes.npos || !bytes.starts_with(frame_mark)) refuse_message();
  const auto digits = bytes.substr(frame_mark.size(), line_end - frame_mark.size());
  std::uint64_t size = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), size);
  if (error != std::errc() || end != digits.end() || size > 2 * limits::job_bytes) refuse_message();
  if (bytes.size() < line_end + size + 2) return std::nullopt;

  std::optional<std::string> message = "";
  if (const auto sealed = bytes.substr(line_end + 1, size); !sealed.empty()) {
    const auto body = sealed.substr(std::min(checksum_bytes, sealed.size()));
    if (!sealed.starts_with(sha256(body))) throw Fault("its answer is damaged");
    message = zstd_decompress(body, limits::job_bytes);
  }
  if (!message) refuse_message();
  received.erase(0, line_end + size + 2);
  return message;
}

}  // namespace hawk::cluster
