// What a client and a worker say to each other. It is private to one version of hawk.
//
//   frame := "hawk-worker " length "\n" checksum[32] body "\n"
//   body  := fields, as one zstd frame
//
// A worker begins with a Greeting, and then answers each Job with one Reply. A frame of length 0
// from the worker says that it is alive, and one from the client cancels the job. The line breaks
// are for srun, which holds output back until a line ends.
#pragma once

#include "hawk/ext.hpp"

namespace hawk::cluster {

using Clock = std::chrono::steady_clock;

/// A failure of a worker or of the way to it, which never fails a build.
struct Fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Something that a worker is to have at a path.
struct Node {
  enum Kind : char { folder = 'd', file = 'f', link = 'l', tree = 't' };

  Kind kind = folder;
  /// A file's digest, a link's text, or the digest of a tree's encoded Nodes.
  std::string content{};
  /// A file's time and identity matter too, to `#pragma once` and to debug information.
  Stamp stamp{};

  bool operator==(const Node&) const = default;
};
/// By absolute path. In a tree, the paths start from its folder.
using Nodes = std::map<std::string, Node>;

struct Greeting {
  std::string version, host;
};

/// One command, for a worker to run under the watcher.
struct Job {
  std::string id;  ///< The reply repeats it.
  Command command;
  std::chrono::milliseconds time_limit{};
  std::uint64_t memory_bytes = 0;
  std::string home{};  ///< The client's folder of hawk's own helpers.
  /// The worker must have these, and this processor unless the digest is empty.
  std::map<std::string, Digest> programs{};
  Digest cpu{};
  Nodes nodes{};
  Strings contents{};  ///< Of the files and trees that the worker may lack.
};

struct Reply {
  std::string id;
  Strings lacking{};  ///< If there are any, the job must come again with these digests' contents.
  std::string problem{};  ///< If it is not empty, the command did not run to its end.
  /// Its accesses say how each path was used, and have no stamps that mean anything to the client.
  Outcome outcome{};
  /// The inputs, by absolute path. The blobs are the new files: 'f', 'x' for an executable or 'd'
  /// for a folder, and then the path.
  Record record{};
};

/// The decoders throw Fault.
std::string encode(const Nodes& nodes);
Nodes decode_nodes(std::string_view bytes);
std::string encode(const Greeting& greeting);
Greeting decode_greeting(std::string_view bytes);
std::string encode(const Job& job);
Job decode_job(std::string_view bytes);
std::string encode(const Reply& reply);
Reply decode_reply(std::string_view bytes);

std::string to_frame(std::string_view message);
/// Removes what a login may have printed before the first frame.
void skip_noise(std::string& received);
/// Takes the first frame's message, once all of it is there. Throws Fault.
std::optional<std::string> take_frame(std::string& received);

}  // namespace hawk::cluster
