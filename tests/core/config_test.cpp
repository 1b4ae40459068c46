#include "config/internal.hpp"

#include <unistd.h>

#include "tests/support/sandbox.hpp"

namespace hawk::test {
namespace {

constexpr const char* clean = R"(opt_level = "O2"
include_dirs = ["include", "généré"]

[cuda]
arch = ["sm_80", "sm_90"]

[[kernel]]
source = "kernels/saxpy.cu"
targets = ["cuda"]
defines = { BLOCK = 256 }
)";

// Enough for text whose characters are all below U+0800.
std::string utf16(const std::string& text, bool is_little_endian) {
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned code = static_cast<unsigned char>(text[i]);
    if (code >= 0xC0) code = ((code & 0x1F) << 6) | (text[++i] & 0x3F);
    const char low = static_cast<char>(code), high = static_cast<char>(code >> 8);
    bytes += is_little_endian ? std::string{low, high} : std::string{high, low};
  }
  return bytes;
}

std::string repeat(const std::string& text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

struct ProjectFile : Sandbox {
  // All that the file means for its first kernel.
  std::string meaning(const std::string& bytes) const {
    const auto project = config::read(write("hawk.toml", bytes));
    const Context context({.settings = {{"cache.dir", path("cache")}}, .project = project});
    const Request& kernel = project.kernels.at(0);
    std::string all = kernel.name + " " + kernel.sources.at(0).name.string() + " " +
                      join(context.targets(kernel), " ");
    for (const auto& [name, setting] : context.settings(kernel).settings)
      all += "\n" + name + "=" + setting.value.text();
    return all + "\n";
  }
  std::string complaint(const std::string& bytes) const {
    return error_of([&] { meaning(bytes); }).what();
  }
};

}  // namespace

TEST_CASE_FIXTURE(ProjectFile, "a file as people save it means what the clean one does") {
  const auto expected = meaning(clean);
  CHECK_HOLDS(expected, "saxpy " + path("kernels/saxpy.cu") + " cuda\n");
  CHECK_HOLDS(expected, "include_dirs=" + path("include") + " " + path("généré") + "\n");
  CHECK_HOLDS(expected, "defines=BLOCK=256\n");

  const auto crlf = replace_all(clean, "\n", "\r\n");
  for (const auto& variant : {"\xEF\xBB\xBF" + crlf, crlf, replace_all(clean, "\n", "\r"),
                              "\xFF\xFE" + utf16(crlf, true), "\xFE\xFF" + utf16(clean, false),
                              utf16(clean, true), replace_all(clean, "\n", " \t\n  ")}) {
    CHECK(meaning(variant) == expected);
  }
  const std::vector<std::pair<std::string, std::string>> edits = {
      {R"(["sm_80", "sm_90"])", R"("sm_90, sm_80")"},
      {R"(["sm_80", "sm_90"])", "[8.0, 9.0]"},
      {R"("sm_80")", R"(" SM_80 ")"},
      {R"("O2")", "2"},
      {R"("O2")", R"(" o2")"},
      {R"(["cuda"])", R"("CUDA")"},
      {"{ BLOCK = 256 }", R"(["BLOCK=256"])"},
      {"{ BLOCK = 256 }", R"("BLOCK=256")"},
      {"[[kernel]]", "[kernel]"},
      {R"("kernels/saxpy.cu")", R"([" ./kernels/saxpy.cu "])"}};
  for (const auto& [before, after] : edits)
    CHECK(meaning(replace_all(clean, before, after)) == expected);
}

TEST_CASE_FIXTURE(ProjectFile, "numbers keep their meaning") {
  CHECK_HOLDS(meaning(replace_all(clean, R"(["sm_80", "sm_90"])", "90")),
              "cuda.arch=sm_90 compute_90\n");
  CHECK_HOLDS(
      meaning(replace_all(clean, "BLOCK = 256", "A = 1.0, B = 0xFF, C = true, D = 0.1, E = -3")),
      "defines=A=1.0 B=0xff C=1 D=0.1 E=-3\n");
}

TEST_CASE_FIXTURE(ProjectFile, "what cannot be read is named, with its line and the mend") {
  const auto after_edit = [&](const char* before, const char* after) {
    return complaint(replace_all(clean, before, after));
  };
  CHECK_HOLDS(after_edit(R"("O2")", "O2"), "hawk.toml:1: ");
  CHECK_HOLDS(after_edit(R"("O2")", "O2"), "text needs quotes");
  CHECK_HOLDS(after_edit(R"("O2")", "“O2”"), "straight quotes");
  CHECK_HOLDS(after_edit("kernels/saxpy", "kernels\\saxpy"), "write paths with '/'");
  CHECK_HOLDS(after_edit("é", "\xE9"), "save the file as UTF-8");
  CHECK_HOLDS(after_edit(R"(["sm_80", "sm_90"])", "8"), "did you mean '8.0'?");
  CHECK_HOLDS(after_edit("source =", "sorce ="), "hawk.toml:8: unknown key 'sorce'");
  CHECK_HOLDS(after_edit("source =", "# source ="), "has no source");
  CHECK_HOLDS(after_edit("[[kernel]]", "[[kernels]]"), "did you mean [[kernel]]?");
  CHECK_HOLDS(after_edit(R"("O2")", "2026-01-01"), "takes text");
  CHECK_HOLDS(complaint("\xFF\xFE" + utf16(clean, true) + "x"), "neither UTF-8 nor UTF-16");
}

TEST_CASE_FIXTURE(ProjectFile, "size and nesting are limited") {
  CHECK_HOLDS(complaint(std::string(5 << 20, '#')), "limit of 4 MiB");
  CHECK_HOLDS(complaint("a = " + std::string(100'000, '[')), "nested value depth");
  CHECK_HOLDS(complaint(repeat("a.", 100'000) + "a = 1"), "limit of 16");
  CHECK_HOLDS(complaint("x = {" + repeat("'a'.", 100'000) + "a = 1}"), "limit of 16");
  const auto dots = std::string(100, '.');
  CHECK_HOLDS(meaning("# " + dots + "\ntemp_dir = '/a" + dots + "'\n" + clean),
              "temp_dir=/a" + dots);
}

TEST_CASE_FIXTURE(Sandbox, "the search goes upward, and stops at a repository's root") {
  std::vector<Warning> warnings;
  const auto outer = write("hawk.toml", "");
  write("repo/deep/er/file", "");
  CHECK(config::find(path("repo/deep/er"), warnings) == outer);
  write("repo/.git", "gitdir: elsewhere");
  CHECK(config::find(path("repo/deep/er"), warnings) == std::nullopt);
  const auto inner = write("repo/hawk.toml", "");
  CHECK(config::find(path("repo/deep/er"), warnings) == inner);
  CHECK(warnings.empty());

  if (::chown(inner.c_str(), 54321, 54321) != 0) {
    MESSAGE("skipped the check of ownership: only root can give a file away");
    return;
  }
  CHECK(config::find(path("repo"), warnings) == std::nullopt);
  CHECK(warnings.at(0).name == "project-untrusted");
}

TEST_CASE_FIXTURE(ProjectFile, "the template changes nothing, even with every line switched on") {
  const Strings sources = {"a \"b\".cpp"};
  const auto text = config::make_template(context().settings(), sources);
  const auto switched_on =
      replace_all(replace_all(replace_all(text, "\n# ", "\n## "), "\n#", "\n"), "\n\n\n", "\n");
  CHECK_HOLDS(switched_on, "\nopt_level = \"O3\"\n");
  set_variable("CUDA_VISIBLE_DEVICES", "");
  CHECK(meaning(switched_on) == meaning(text));
  CHECK_HOLDS(meaning(text), path(sources[0]));
}

}  // namespace hawk::test
