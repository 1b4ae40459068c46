#include "plugins/nvcc/depfile.hpp"

#include <set>

#include "plugins/launch/preprocessed.hpp"

namespace hawk::plugin::nvcc {

std::string depfile_text(const CommandLine& command, const std::string& stem,
                         const Strings& files) {
  expect(command.has({"-c", "-dc", "-dw"}) && command.has({"-MD"}) != command.has({"-MMD"}) &&
         command.values("-MT").size() <= 1);
  auto target = command.value(command.has({"-MT"}) ? "-MT" : "-o");
  if (target.empty()) target = stem + ".o";

  const bool has_system_headers = command.has({"-MD"});
  Strings names;
  std::set<std::string, std::less<>> known;
  for (const auto& file : files) {
    const auto text = read_step_file(file);
    for (const LineMarker& marker : line_markers(text)) {
      // nvcc takes every marker for a file's start, even one that #line made.
      const bool is_start = marker.number == "0" || marker.number == "1";
      if (!is_start || !marker.names_file() || known.contains(marker.file)) continue;
      if (marker.is_system() && !has_system_headers) continue;
      expect(!holds(marker.file, "\\") && !holds(marker.file, "\t"));
      names.push_back(replace_all(*known.emplace(marker.file).first, " ", "\\ "));
    }
  }
  expect(!names.empty());
  auto rule = target + " : " + join(names, " \\\n    ") + "\n";
  for (std::size_t i = 1; i < names.size() && command.has({"-MP"}); ++i) {
    rule.append("\n").append(names[i]).append(":\n");
  }
  return rule;
}

}  // namespace hawk::plugin::nvcc
