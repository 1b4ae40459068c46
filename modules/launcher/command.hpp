#pragma once

#include "modules/launcher/compilers.hpp"

namespace hawk::launcher {

/// A copy of a hawk_reading.
struct Reading {
  std::string pass_through;
  Strings argv{}, key{}, sources{};
  std::string output{};
  std::uint32_t uses = 0;
  Strings movable_folders{};
};

/// Asks a plugin about a command line. Empty if the plugin leaves it to another.
std::optional<Reading> read_command(const RequestContext& context, const Plugin& plugin,
                                    const Strings& argv);

/// A compiler's command line that can be cached, and all that its results depend on but files.
struct WrappedCommand {
  WrappedCommand(const RequestContext& its_context, const Plugin& its_plugin, Reading its_reading,
                 Variables its_variables);
  /// A command that a plugin runs to compile a unit of a build. Only its steps are cached.
  WrappedCommand(const RequestContext& its_context, const Step& its_unit, const Command& command);

  /// The key of the whole command, which holds its sources' content. `facts` gets it in words.
  Digest key(InputChecker& checker, std::vector<Fact>& facts) const;
  /// The key of a step, from the plugin's words. The path of `folder` in them does not count.
  Digest step_key(const Strings& words, const std::string& folder) const;

  /// The same for a file that commands in any folder share.
  Digest shared_key(const std::string& text) const;
  /// A path as it is for every place of the movable folders.
  std::string stable_name(const std::string& path) const;

  /// Whether it has no source code, but only objects and libraries.
  bool is_link() const;
  /// What people know it by: its first source, or the output of a link.
  std::string title() const;

  /// Tells the user's files from the system's, by their paths.
  SystemView::PathFilter is_users() const;
  InputChecker make_checker() const;

  const RequestContext& context;
  const Plugin& plugin;
  const Reading reading;
  const Variables variables;
  const Step* const unit = nullptr;
  const std::string cwd = context.system.cwd();
  const std::string label{};  ///< Its first source, for people.
  const bool has_terminal = false;
  /// The folders that are not in the key. A result that depends on one's path pins it.
  Roots roots;
  bool is_in_base_dir = false;

 private:
  std::string spelled_cwd() const;
  void choose_roots();

  std::vector<Fact> surroundings_;  // What the whole command and its steps all have in their keys.
  std::vector<Fact> fixed_folders_;
};

/// The path of a source or an output, relative to the working directory if it lies there.
std::string shown_path(const std::string& path, const std::string& cwd);

}  // namespace hawk::launcher
