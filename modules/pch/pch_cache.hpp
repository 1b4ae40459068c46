// Files that plugins make once for many compiles, such as precompiled headers.
//
// Unless the user asks for it, a file is made only where it is likely to save time: when many units
// of one call want it, or after slow compiles that wanted it and whose headers have not changed
// since. Its inputs are watched like a unit's, and are checked before every use.
#pragma once

#include "hawk/ext.hpp"

namespace hawk::pch {

/// What came of a plugin's attempt to make a file.
struct Made {
  bool is_usable;
  InputSet inputs;
};

/// A compile that wants a file.
struct Client {
  const RequestContext& context;
  Digest key;  ///< It stands for all that the file depends on, but for its inputs and the defines.
  Roots roots;
  std::string path;  ///< Where the plugin makes the file, and looks for it.
  /// Has the plugin make it with these fixed defines. It gives nothing if the call has failed.
  std::function<std::optional<Made>(const Strings&)> make;
  /// A compile that is faster than this has too little to gain.
  std::chrono::milliseconds slow{100};
  Strings defines{};
  Strings shared_defines{};  ///< Those that the call's other compiles of this source have too.
  std::size_t others = 0;    ///< The number of those compiles.
  std::size_t threads = 1;
};

/// One compile's use of a prepared file.
class PchCache {
 public:
  /// Puts the file at the client's path, and returns the defines that are fixed in it.
  std::optional<Strings> prepare(Client client);
  /// Notes that the plugin cannot use one.
  void decline(const char* why) { why_not_ = why ? why : ""; }

  /// "used", or "not used: " and the reason. Empty if the plugin has not asked.
  std::string outcome() const;
  /// Whether there was none only because the compile is too quick to gain from one.
  bool is_needless() const;
  /// The inputs of the file that was used, which are the compile's too.
  const InputSet* inputs() const { return is_offered_ ? &state_.record : nullptr; }
  /// Call it after a compile that can be stored. `headers` are its inputs without its source.
  void conclude(InputSet headers, bool has_printed);

 private:
  // What the cache knows of the file. It is stored as a record's inputs and facts.
  struct State {
    Record record{};
    Strings fixed{};  // The defines whose value has never changed.
    std::size_t wants = 0;
    std::string
        file{};  // The path is set only if the file exists, is intact and suits this compile.
    std::uint64_t unkept_bytes = 0;  // The size of a file for which there was no room.
    bool is_refused = false, has_printed = false;
  };

  // NOLINTNEXTLINE(*-optional-access): it throws before `prepare`.
  const Client& client() const { return client_.value(); }
  State read_state() const;
  void write_state(InputSet inputs, const Strings& fixed, std::vector<Fact> facts) const;
  std::string why_not_make() const;
  bool is_slow() const;
  void make();

  std::optional<Client> client_;
  const std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::string key_, why_not_;
  State state_;
  bool is_offered_ = false;
};

}  // namespace hawk::pch
