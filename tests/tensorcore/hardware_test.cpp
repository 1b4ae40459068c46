// Results that other people captured on GPUs. They are not part of this project:
// docs/tensor-core-arithmetic.md says whose they are.
#include <zlib.h>

#include <cstdio>
#include <cstdlib>
#include <map>

#include "tests/tensorcore/support.hpp"
#include "util/files.hpp"

namespace hawk::tensorcore {
namespace {

std::string vectors_folder() {
  const char* folder = std::getenv("HAWK_TEST_VECTORS");
  if (folder && *folder) return folder;
  std::puts("Skipped: HAWK_TEST_VECTORS does not name the folder of the hardware results.");
  std::exit(77);
}

// Each line is a, b, c and d. They become a batch of 1 x K by K x 1 products.
struct Lines {
  explicit Lines(const std::string& path) {
    gzFile file = gzopen(path.c_str(), "r");
    REQUIRE(file);
    std::array<char, 1024> line{};
    while (gzgets(file, line.data(), line.size())) {
      depth = std::count(line.data(), std::strchr(line.data(), '\n'), ' ') / 2;
      char* at = line.data();
      for (auto [words, count] : {std::pair(&a, depth), {&b, depth}, {&c, 1}, {&d, 1}}) {
        while (count-- > 0) words->push_back(std::strtoul(at, &at, 16));
      }
    }
    gzclose(file);
  }

  std::size_t matches(const Tensor& result) const {
    std::size_t count = 0;
    for (std::size_t i = 0; i < d.size(); ++i) count += result.word(i) == d[i];
    return count;
  }

  std::size_t depth = 0;
  WordList a, b, c, d;
};

// Returns how many lines there are.
std::size_t check_folder(const std::string& folder, bool are_all_ordinary) {
  std::size_t total = 0;
  for (const auto& name : list_folder(folder)) {
    if (!name.ends_with(".txt.gz")) continue;
    INFO(name);
    const auto [model, b_format] = Named(name.substr(0, name.find('.')));
    const Lines lines(folder + "/" + name);
    const std::size_t count = lines.d.size();
    const Tensor a = make_tensor(model.input, {count, 1, lines.depth}, lines.a);
    const Tensor b = make_tensor(b_format, {count, lines.depth, 1}, lines.b);
    const Tensor c = make_tensor(model.output, {count, 1, 1}, lines.c);
    CHECK(lines.matches(matmul(model, a, b, c, {.reference = true})) == count);
    for (const TileCode& code : tile_codes()) {
      const auto fast = multiply(model, a, b, c, {}, &code);
      CHECK(lines.matches(fast.d) == count);
      CHECK(fast.by_reference < (are_all_ordinary ? 1 : count));
    }
    total += count;
  }
  return total;
}

// The cells of each row of the table in a section of a specification, which lies beside the
// results.
std::vector<Strings> cases_in(const std::string& page, int section) {
  const auto text =
      read_file(vectors_folder() + "/../reference/" + page, 1 << 20, "the specification");
  const auto heading = [&](int number) {
    return text.find("\n## " + std::to_string(number) + ".");
  };
  std::vector<Strings> rows;
  for (const auto line : lines_of(std::string_view(text).substr(
           heading(section), heading(section + 1) - heading(section)))) {
    if (!line.starts_with('|') || !holds(line, "`")) continue;
    for (auto& cell : rows.emplace_back(split(replace_all(std::string(line), "`", ""), "|")))
      cell = std::string(trim(cell));
  }
  return rows;
}

// From the second specification's names, such as "CDNA3 e4m3fnuz x e5m2fnuz" or "MXFP8 e4m3".
std::string mode_named(const std::string& unit) {
  const std::map<std::string, std::string> others = {
      {"NVFP4", "b200 e2m1 fp32 mxf4nvf4"},
      {"MXFP4", "b200 e2m1 fp32 mxf4"},
      {"Hopper wgmma e4m3 x e5m2", "h100 e4m3-e5m2 fp32 wgmma"},
      {"NVIDIA int8, saturating", "h100 int8 int32 satfinite"},
      {"RDNA3 int8 wmmaclamp", "rdna3 int8 int32 wmmaclamp"},
      {"int8, wrapping", "h100 int8 int32"}};
  if (others.contains(unit)) return others.at(unit);
  Strings words = split(replace_all(unit, " x ", "-"), " ");
  if (unit.starts_with("MXFP")) return "b200 " + words.at(1) + " fp32 mxf8f6f4";
  words.insert(words.begin() + 2, "fp32");
  return join(words, " ");
}

}  // namespace

TEST_CASE("every hardware result is reproduced on the reference path and at each vector width") {
  CHECK(check_folder(vectors_folder(), true) >= 182'000);
  CHECK(check_folder(vectors_folder() + "/../amd-vectors", false) >= 1'197);
}

TEST_CASE("so is each case in the specifications' tables") {
  const auto first = cases_in("tensor-cores.md", 9), second = cases_in("more-tensor-cores.md", 8);
  for (const Strings& cells : first)
    check_dot(cells.at(0), cells.at(1), cells.at(2), cells.at(3), cells.at(4));
  for (const Strings& cells : second) {
    check_dot(mode_named(cells.at(0)), cells.at(1), cells.at(2), cells.at(3), cells.at(4),
              cells[0] == "NVFP4" ? Format::ue4m3 : Format::ue8m0);
  }
  CHECK(first.size() >= 17);
  CHECK(second.size() >= 29);
}

}  // namespace hawk::tensorcore
