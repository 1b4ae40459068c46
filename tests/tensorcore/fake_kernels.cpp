// What the fake drivers run in place of the probe kernels, for the arch in $FAKE_DEVICES and the
// instruction in $FAKE_INSTRUCTION. It finds each element's thread and register from its row and
// column, which is the other way round from the code that is tested.
#include <cstdlib>
#include <functional>

#include "modules/tensorcore/instructions.hpp"
#include "modules/tensorcore/tensors.hpp"

namespace hawk::tensorcore {

struct Size {
  unsigned x, y, z;
};

namespace {

// A thread, and the number of an element among those that it holds.
using Holder = std::pair<std::size_t, std::size_t>;

Holder operand_holder(const Instruction& each, bool is_a, std::size_t line, std::size_t k) {
  const std::size_t packed = 4 / size_of(each.input), quarter = each.depth() / 4;
  if (each.family == Family::mfma) return {k / quarter * 16 + line, k % quarter};
  if (each.family == Family::mma_m8n8) return {line < 4 ? line : line + 12, k};
  const std::size_t lane = line % 8 * 4 + k / packed % 4, half = k / packed / 4;
  if (is_a) return {line / 16 * 32 + lane, (half * 2 + line % 16 / 8) * packed + k % packed};
  if (each.family == Family::mma_m16n8) return {lane, half * packed + k % packed};
  const std::size_t byte = k * size_of(each.input),
                    address = byte / 16 * 128 + line * 16 + byte % 16;
  return {address / 4, k % packed};
}

Holder result_holder(const Instruction& each, std::size_t row, std::size_t column) {
  if (each.family == Family::mfma) return {row / 4 * 16 + column, row % 4};
  if (each.family != Family::mma_m8n8)
    return {row / 16 * 32 + row % 8 * 4 + column / 2, row % 16 / 8 * 2 + column % 2};
  // The last of the four products that a warp does.
  const std::size_t first = 12 + row / 4 * 16;
  if (each.output == Format::fp16) return {first + row % 4, column};
  return {first + row % 2 + (column & 2), (column & 4) + (row & 2) + column % 2};
}

void emulate(const Instruction& each, const Model& model, std::size_t tiles, void** arguments) {
  const std::size_t steps = *static_cast<int*>(arguments[3]), size = each.rows() * each.columns();
  const auto at = [&](int argument, std::size_t block, std::size_t held, Format format,
                      Holder holder) {
    return *static_cast<std::byte**>(arguments[argument]) +
           (block * each.threads() + holder.first) * held * 4 + holder.second * size_of(format);
  };
  std::vector<std::uint32_t> a(steps * each.depth()), b(a.size());
  for (std::size_t i = 0; i < tiles * size; ++i) {
    const std::size_t tile = i / size, row = i % size / each.columns(), column = i % each.columns();
    for (std::size_t k = 0; k < a.size(); ++k) {
      const std::size_t block = tile * steps + k / each.depth(), within = k % each.depth();
      const auto of_a = operand_holder(each, true, row, within);
      const auto of_b = operand_holder(each, false, column, within);
      a[k] = load_word(at(0, block, each.a_registers(), each.input, of_a), size_of(each.input));
      b[k] = load_word(at(1, block, each.b_registers(), each.input, of_b), size_of(each.input));
    }
    std::byte* result =
        at(2, tile, each.d_registers(), each.output, result_holder(each, row, column));
    const std::uint32_t d = dot(model, a, b, load_word(result, size_of(each.output)));
    std::memcpy(result, &d, size_of(each.output));
  }
}

void emulate(Format input, Format output, Size grid, Size block, void** arguments) {
  const std::string arch = std::getenv("FAKE_DEVICES");
  const InstructionSet set = instruction_set(arch, std::getenv("FAKE_INSTRUCTION"));
  for (const Instruction& each : set.instructions) {
    if (each.input == input && each.output == output && each.threads() == block.x)
      emulate(each, find_profile(arch).mode(input, output, set.name).model, grid.x, arguments);
  }
}

}  // namespace

// These are never captured, so the arguments last until the work is done.
#define EMULATE(input, output)                                                                 \
  extern "C" void emulate_multiply_##input##_##output(Size grid, Size block, void** arguments, \
                                                      std::function<void()>* work) {           \
    *work = [=] { emulate(Format::input, Format::output, grid, block, arguments); };           \
  }

EMULATE(fp16, fp32)
EMULATE(fp16, fp16)
EMULATE(bf16, fp32)
EMULATE(tf32, fp32)
EMULATE(e4m3, fp32)
EMULATE(e4m3, fp16)
EMULATE(e5m2, fp32)
EMULATE(e5m2, fp16)
EMULATE(e4m3fnuz, fp32)
EMULATE(e5m2fnuz, fp32)

}  // namespace hawk::tensorcore
