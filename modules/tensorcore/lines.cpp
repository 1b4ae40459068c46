#include "modules/tensorcore/lines.hpp"

#include <unistd.h>

#include <charconv>

#include "exec/executor.hpp"
#include "exec/work_dir.hpp"
#include "hawk/context.hpp"
#include "modules/tensorcore/reference.hpp"
#include "modules/tensorcore/tensors.hpp"
#include "util/limits.hpp"
#include "util/quantities.hpp"

namespace hawk::tensorcore {
namespace {

bool is_separator(char c) {
  return c == ' ' || c == '\t' || c == '\r' || c == '\n' || c == ',';
}

void split_line(std::string_view line, std::vector<std::string_view>& items) {
  items.clear();
  if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
  line = line.substr(0, line.find('#'));
  for (std::size_t start = 0, end = 0; start < line.size(); start = ++end) {
    while (end < line.size() && !is_separator(line[end])) ++end;
    if (end > start) items.push_back(line.substr(start, end - start));
  }
}

std::uint64_t read_word(Format format, std::string_view item) {
  const auto digits = item.substr(item.starts_with("0x") || item.starts_with("0X") ? 2 : 0);
  std::uint64_t word = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), word, 16);
  if (error == std::errc() && end == digits.data() + digits.size() &&
      digits.size() <= 2 * size_of(format) && word >> (layout_of(format).bits - 1) <= 1)
    return word;
  if (holds(item, {"\0", 1}))
    throw Error(ErrorKind::input, "this is not UTF-8 text; save it as that");
  throw Error(ErrorKind::input, quote(item.substr(0, 24)) + " is no " +
                                    std::string(to_string(format)) + " word, which has " +
                                    std::to_string(layout_of(format).bits) + " bits in " +
                                    std::to_string(hex_digits(format)) + " hex digits");
}

using Items = std::span<const std::string_view>;

std::vector<std::uint32_t> read_words(Format format, Items items) {
  std::vector<std::uint32_t> words;
  for (const auto item : items) words.push_back(read_word(format, item));
  return words;
}

std::string answer_fp64(Items a, Items b, std::uint64_t c) {
  for (std::size_t k = 0; k < a.size(); ++k)
    c = fused_multiply_add(read_word(Format::fp64, a[k]), read_word(Format::fp64, b[k]), c);
  return to_hex(Format::fp64, c);
}

std::string answer_line(const LineFormats& formats, Items items, Items scales) {
  const Model& model = formats.model;
  const std::size_t depth = items.size() / 2;
  if (items.size() % 2 == 0 || depth == 0) {
    if (!items.empty()) read_word(Format::fp64, items[0]);
    throw Error(ErrorKind::input, "expected K words of a, K of b and one of c, but there are " +
                                      std::to_string(items.size()));
  }
  const std::size_t blocks = scales.size() / 2,
                    needed = formats.scales ? pieces(depth, formats.block) : 0;
  if (scales.size() % 2 != 0 || blocks < needed || (blocks > 0 && !formats.scales)) {
    throw Error(ErrorKind::input, formats.scales
                                      ? "expected a semicolon, " + std::to_string(needed) +
                                            " scales of a and as many of b"
                                      : "it has scales, and --scales does not name their format");
  }
  const auto c = read_word(model.output, items.back());
  if (model.input == Format::fp64)
    return answer_fp64(items.first(depth), items.subspan(depth, depth), c);
  auto a = read_words(model.input, items.first(depth)),
       b = read_words(formats.b, items.subspan(depth, depth));
  // Further scales stand for blocks of zeros.
  for (auto* words : {&a, &b}) words->resize(std::max(depth, blocks * formats.block));
  const Format format = formats.scales.value_or(Format::ue8m0);
  const auto of_a = read_words(format, scales.first(blocks)),
             of_b = read_words(format, scales.last(blocks));
  return to_hex(model.output,
                reference_dot(model, Line{model.input, a, format, of_a, formats.block},
                              Line{formats.b, b, format, of_b, formats.block}, c));
}

std::string questions(const Tensor& a, const Tensor& b, const Tensor& c) {
  const std::size_t m = c.shape[1], n = c.shape[2], depth = a.shape[2];
  const auto words = [&](const Tensor& from, std::size_t first, std::size_t stride) {
    std::string text;
    for (std::size_t k = 0; k < depth; ++k)
      text += to_hex(from.format, from.word(first + k * stride)) + ' ';
    return text;
  };
  std::string text;
  Strings columns(n);
  for (std::size_t row = 0; row < c.shape[0] * m; ++row) {
    const auto of_a = words(a, row * depth, 1);
    for (std::size_t j = 0; j < n; ++j) {
      if (row % m == 0) columns[j] = words(b, row / m * depth * n + j, n);
      text.append(of_a).append(columns[j]).append(to_hex(c.format, c.word(row * n + j))) += '\n';
    }
  }
  return text;
}

// Runs the command with `text` as its standard input, and returns its output.
std::string run_on(const Strings& command, const std::string& text, const SettingList& list) {
  const auto setting = [&](const char* name) { return list.settings.at(name).value.text(); };
  const std::chrono::milliseconds timeout(
      static_cast<std::int64_t>(1000 * parse_seconds(setting("timeout")).value_or(0)));
  const WorkDir work("");
  write_file(work.path() + "/in", text);
  Strings argv = {"/bin/sh", "-c", R"(exec "$@" <"$0/in" >"$0/out")", work.path()};
  argv.insert(argv.end(), command.begin(), command.end());
  const auto [status, log, accesses, no_errors] = LocalExecutor().run(
      {argv, to_strings(environ), "."}, {std::chrono::steady_clock::now() + timeout,
                                         parse_size(setting("max_memory")).value_or(0),
                                         {}});
  if (status != 0) {
    throw Error(
        ErrorKind::input,
        "the black box " + quote(command[0]) + " ended with status " + std::to_string(status),
        replace_all(log, work.path() + ": ", ""));
  }
  return read_file(work.path() + "/out", limits::log_bytes, "the black box's output");
}

}  // namespace

void answer_lines(const LineFormats& formats, int fd,
                  const std::function<void(const Strings&)>& answer) {
  check_model(formats.model);
  std::string rest;
  std::size_t number = 0;
  std::vector<std::string_view> items, scales;
  bool follows_return = false;
  const auto take = [&](std::string_view bytes) {
    // A line may end in CR, LF or both, and the two may come in different reads.
    const auto own = bytes.substr(follows_return && bytes.starts_with('\n'));
    const auto block = replace_all(replace_all(std::string(own), "\r\n", "\n"), "\r", "\n");
    follows_return = bytes.ends_with('\r');
    Strings words;
    try {
      for (const auto piece : lines_of(block)) {
        rest += piece;
        if (rest.size() > limits::dot_line_bytes) {
          throw Error(ErrorKind::input, "it is longer than the limit of " +
                                            std::to_string(limits::dot_line_bytes >> 20) + " MiB");
        }
        if (!rest.ends_with('\n')) break;
        const auto line = std::string_view(rest).substr(0, rest.find('#'));
        const auto semicolon = std::min(line.find(';'), line.size());
        split_line(line.substr(0, semicolon), items);
        split_line(line.substr(std::min(semicolon + 1, line.size())), scales);
        if (!items.empty() || !scales.empty()) words.push_back(answer_line(formats, items, scales));
        rest.clear();
        ++number;
      }
    } catch (const Error& error) {
      answer(words);
      throw Error(error.kind(), "line " + std::to_string(number + 1) + ": " + error.what());
    }
    answer(words);
  };
  if (!read_blocks(fd, take))
    throw Error(ErrorKind::input, "cannot read the lines: " + last_error());
  take("\n");
}

BlackBox command_box(const Strings& command, const Context& context) {
  return
      [command, settings = context.settings()](const Tensor& a, const Tensor& b, const Tensor& c) {
        Strings argv;
        for (const auto& word : command) {
          argv.push_back(replace_all(replace_all(word, "{input}", to_string(a.format)), "{output}",
                                     to_string(c.format)));
        }
        const auto text = run_on(argv, questions(a, b, c), settings);
        std::vector<std::string_view> items;
        std::vector<std::uint32_t> words;
        try {
          for (const auto line : lines_of(text)) {
            split_line(line, items);
            for (const auto item : items) words.push_back(read_word(c.format, item));
          }
        } catch (const Error& error) {
          throw Error(error.kind(), "in the answer of " + quote(argv[0]) + ", " + error.what());
        }
        if (words.size() == c.size()) return make_tensor(c.format, c.shape, words);
        throw Error(ErrorKind::input, "the black box " + quote(argv[0]) + " answered " +
                                          std::to_string(c.size()) + " lines with " +
                                          std::to_string(words.size()) + " words");
      };
}

}  // namespace hawk::tensorcore
