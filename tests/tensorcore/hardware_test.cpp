// Results that other people captured on GPUs. They are not part of this project:
// docs/tensor-cores.md says whose they are.
#include <zlib.h>

#include <cstdio>
#include <cstdlib>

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

}  // namespace

TEST_CASE("every hardware result is reproduced on the reference path and at each vector width") {
  const auto folder = vectors_folder();
  std::size_t total = 0;
  for (const auto& name : list_folder(folder)) {
    if (!name.ends_with(".txt.gz")) continue;
    INFO(name);
    const Model model = model_of(name.substr(0, name.find('.')));
    const Lines lines(folder + "/" + name);
    const std::size_t count = lines.d.size();
    const Tensor a = make_tensor(model.input, {count, 1, lines.depth}, lines.a);
    const Tensor b = make_tensor(model.input, {count, lines.depth, 1}, lines.b);
    const Tensor c = make_tensor(model.output, {count, 1, 1}, lines.c);
    CHECK(lines.matches(matmul(model, a, b, c, {.reference = true})) == count);
    for (const TileCode& code : tile_codes()) {
      const auto fast = multiply(model, a, b, c, {}, &code);
      CHECK(lines.matches(fast.d) == count);
      CHECK(fast.by_reference == 0);
    }
    total += count;
  }
  CHECK(total >= 182'000);
}

TEST_CASE("so is each case in the specification's table, which lies beside them") {
  const auto page = vectors_folder() + "/../reference/tensor-cores.md";
  const auto text = read_file(page, 1 << 20, "the specification");
  const auto start = text.find("\n## 9."), end = text.find("\n## 10.");
  std::size_t count = 0;
  for (const auto line : lines_of(std::string_view(text).substr(start, end - start))) {
    if (!line.starts_with('|') || !holds(line, "`")) continue;
    const auto cells = split(replace_all(std::string(line), "`", ""), "|");
    check_dot(cells.at(0), cells.at(1), cells.at(2), cells.at(3), std::string(trim(cells.at(4))));
    ++count;
  }
  CHECK(count >= 17);
}

}  // namespace hawk::tensorcore
