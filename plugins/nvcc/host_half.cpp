#include "plugins/nvcc/host_half.hpp"

#include <algorithm>
#include <map>

#include "plugins/launch/gcc_command.hpp"
#include "plugins/launch/preprocessed.hpp"

namespace hawk::plugin::nvcc {
namespace {

using Lines = std::vector<std::string_view>;

constexpr std::string_view compile_flags = " -c -x c++ ";
// No assembler knows it, so the assembly cannot be used without the fatbin.
constexpr std::string_view fatbin_place = ".hawk_fatbin";

// Whether a marker numbers the lines again before any code follows.
bool is_followed_by_marker(const Lines& lines, std::size_t after) {
  for (auto i = after + 1; i < lines.size(); ++i) {
    if (read_line_marker(lines[i])) return true;
    if (lines[i] != "\n" && !lines[i].starts_with("#pragma ")) return false;
  }
  return true;
}

// cudafe++ writes each string with escapes, so such a line is always a directive.
std::string without_device_bodies(std::string_view text) {
  const auto lines = lines_of(text);
  std::string kept;
  kept.reserve(text.size());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    auto end = i + 1;
    if (lines[i] == "#if 0\n") {
      while (end < lines.size() && !starts_as_listed(lines[end], "#if #el #endif")) ++end;
      if (end < lines.size() && lines[end] == "#endif\n") {
        kept.append(is_followed_by_marker(lines, end) ? 0 : end - i + 1, '\n');
        i = end;
        continue;
      }
    }
    kept += lines[i];
  }
  return kept;
}

// Each line number becomes its rank in its file. That keeps which statements share a line, by which
// gcc places no-ops at -O0.
std::string with_ranked_lines(std::string_view text) {
  std::map<std::string_view, std::map<std::string_view, std::size_t>> files;
  auto* ranks = &files[""];
  std::string out;
  out.reserve(text.size());
  for (const auto line : lines_of(text)) {
    const auto marker = read_line_marker(line);
    if (!marker) {
      // A kernel's stub is padded to the length of its body.
      if (line != "\n") out += line;
      continue;
    }
    if (!marker->file.empty()) ranks = &files[marker->file];
    const auto rank = ranks->try_emplace(marker->number, ranks->size()).first->second;
    out.append("# ").append(std::to_string(rank)).append(line.substr(2 + marker->number.size()));
  }
  return out;
}

struct Fatbin {
  std::string source;    // The C file, with `fatbin_place` for its data.
  std::string assembly;  // Its data.
};

Fatbin split_fatbin(std::string_view text, bool keeps_length) {
  constexpr std::string_view data_start = "\".quad ", data_end = "\\n\"\n", array = "fatbinData[";
  Fatbin parts;
  bool is_past_data = false;
  for (const auto line : lines_of(text)) {
    if (line.starts_with(data_start)) {
      expect(!is_past_data && line.ends_with(data_end));
      if (parts.assembly.empty()) parts.source.append("\"").append(fatbin_place).append(data_end);
      parts.assembly.append(line.substr(1, line.size() - 1 - data_end.size())).append("\n");
      continue;
    }
    // Later lines keep their numbers where debug information records them.
    if (keeps_length && !is_past_data && !parts.assembly.empty()) {
      parts.source.append(std::ranges::count(parts.assembly, '\n') - 1, '\n');
    }
    is_past_data = !parts.assembly.empty();
    const auto length = keeps_length ? line.npos : line.find(array);
    parts.source += length == line.npos ? line : line.substr(0, length + array.size());
    if (length != line.npos) parts.source += line.substr(line.find(']', length));
  }
  expect(!parts.assembly.empty());
  return parts;
}

class HostHalf {
 public:
  HostHalf(const Launch& launch, const Recipe& recipe, const DryStep& step,
           const CommandLine& command)
      : launch_(launch), recipe_(recipe), source_(launch.file(step.reads.front())) {
    const auto at = step.text.find("\"" + source_ + "\"");
    expect(at != std::string::npos && holds(step.text.substr(0, at), compile_flags));
    before_source_ = step.text.substr(0, at);
    after_source_ = step.text.substr(at + source_.size() + 2);
    has_debug_info_ = std::ranges::any_of(command.options, is_debug_flag, &Option::name);
    flags_ = command.words_without({"", "-o"});
    records_lines_ = has_debug_info_ || holds(join(flags_, " "), "-fsanitize");
    for (const auto& word : split_words(step.text).value_or(Strings())) {
      if (word.starts_with('@')) response_files_.push_back(word.substr(1));
    }
  }

  const hawk_step& compile(const IsUnwanted& is_unwanted) {
    const auto fatbin = split_fatbin(read_step_file(fatbin_file_), has_debug_info_);
    const auto code = without_device_bodies(read_step_file(source_));
    write_file(fatbin_file_, fatbin.source);
    write_file(source_, code);
    const hawk_step& compiled = make_assembly(code, fatbin.source, is_unwanted);

    auto assembly = read_step_file(assembly_file_);
    const auto place = assembly.find(fatbin_place);
    expect(place != std::string::npos && place == assembly.rfind(fatbin_place));
    write_file(assembly_file_, assembly.replace(place, fatbin_place.size(), fatbin.assembly));
    const auto assemble = replace_all(before_source_, compile_flags, " -c -x assembler ");
    expect(is_silent(run(assemble + assembly_file_ + after_source_, is_unwanted)));
    return compiled;
  }

 private:
  const hawk_step& run(const std::string& text, const IsUnwanted& is_unwanted) const {
    const hawk_step& step =
        launch_.run(in_shell(with_kept_names(launch_, text)), recipe_.environment, is_unwanted);
    expect(step.status == 0);
    return step;
  }

  const hawk_step& make_assembly(const std::string& code, const std::string& fatbin_source,
                                 const IsUnwanted& is_unwanted) const {
    const auto stub_file = source_.substr(0, source_.rfind('.')) + ".stub.c";
    const auto stub = read_step_file(stub_file);
    const auto text = replace_all(before_source_, compile_flags, " -S -x c++ ") + source_ + " -o " +
                      assembly_file_;
    Strings exact = recipe_.key;
    exact += flags_;
    exact += {text, fatbin_source};
    Strings ranked = exact;
    exact += {"exact", code, stub};
    const bool counts_lines =
        records_lines_ || holds(code, "__builtin_LINE") || holds(code, "__builtin_source_location");
    if (!counts_lines) ranked += {"ranked", with_ranked_lines(code), with_ranked_lines(stub)};

    const hawk_step* found = counts_lines ? nullptr : launch_.find(ranked);
    if (!found) found = launch_.find(exact);
    if (found) return launch_.restore(found);
    const hawk_step& step = run(text, is_unwanted);
    Strings covered = {source_, stub_file, fatbin_file_};
    launch_.store(step, counts_lines || !is_silent(step) ? exact : ranked,
                  covered += response_files_);
    return step;
  }

  const Launch& launch_;
  const Recipe& recipe_;
  const std::string source_;
  const std::string fatbin_file_ = launch_.file(recipe_.stem + ".fatbin.c");
  const std::string assembly_file_ = launch_.file("hawk-host.s");
  std::string before_source_, after_source_;
  Strings flags_, response_files_;  // The flags include those in the files.
  bool has_debug_info_ = false, records_lines_ = false;
};

// Clang does not give the same object by way of assembly.
bool has_gcc(const Recipe& recipe) {
  return std::ranges::none_of(recipe.steps, [](const DryStep& step) {
    return step.tool == DryStep::cudafe &&
           (holds(step.text, " --clang") || !holds(step.text, " --gnu_version="));
  });
}

}  // namespace

std::string with_kept_names(const Launch& launch, const std::string& host_compile) {
  return host_compile + " -fdebug-prefix-map=" + launch.folder() + "/=";
}

const hawk_step& compile_host_half(const Launch& launch, const Recipe& recipe, const DryStep& step,
                                   const IsUnwanted& is_unwanted) {
  const auto command =
      parse_gcc_command(split_words(step.text).value_or(Strings{""}), launch.word_reader());
  const auto is_plain = [](const Option& each) {
    return each.name.empty() || (is_plain_flag(each.name) && !each.name.starts_with("-M"));
  };
  if (has_gcc(recipe) && std::ranges::all_of(command.options, is_plain) && !has_hidden_options()) {
    return HostHalf(launch, recipe, step, command).compile(is_unwanted);
  }
  const hawk_step& whole =
      launch.run(in_shell(with_kept_names(launch, step.text)), recipe.environment, is_unwanted);
  expect(whole.status == 0);
  return whole;
}

}  // namespace hawk::plugin::nvcc
