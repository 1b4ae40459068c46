// Which thread holds which element, after the PTX ISA and AMD's CDNA manuals.
#include "modules/tensorcore/instructions.hpp"
#include "modules/tensorcore/tensors.hpp"

namespace hawk::tensorcore {
namespace {

using enum Family;

// For A and B, a row or column and a register along K. For D, a row and a column.
using Place = std::pair<std::size_t, std::size_t>;

Place operand_place(const Instruction& each, bool is_a, std::size_t thread, std::size_t number) {
  if (each.family == mma_m8n8) return {thread % 4 + thread / 16 * 4, number};
  if (each.family == mfma) return {thread % 16, thread / 16 * each.a_registers() + number};
  const std::size_t warp = thread / 32, quad = thread % 32 / 4, member = thread % 4;
  if (is_a) return {warp * 16 + number % 2 * 8 + quad, number / 2 * 4 + member};
  return {quad, (each.family == wgmma ? warp % 2 : number) * 4 + member};
}

Place result_place(const Instruction& each, std::size_t thread, std::size_t number) {
  if (each.family == mfma) return {thread / 16 * 4 + number, thread % 16};
  if (each.family != mma_m8n8)
    return {thread / 32 * 16 + number / 2 * 8 + thread % 32 / 4, thread % 4 * 2 + number % 2};
  if (each.output == Format::fp16) return {thread / 16 * 4 + thread % 4, number};
  return {thread / 16 * 4 + (thread & 1) + (number & 2), (number & 5) + (thread & 2)};
}

// The corner of one tile in a batch.
struct Corner {
  std::size_t matrix, row, column;
};

// Returns zero for a position outside the matrix.
std::uint32_t element(const Tensor& from, std::size_t matrix, std::size_t row, std::size_t column) {
  const std::size_t rows = from.shape[1], columns = from.shape[2];
  return row < rows && column < columns ? from.word((matrix * rows + row) * columns + column) : 0;
}

void deal_operand(const Instruction& each, bool is_a, const Tensor& from, const Corner& corner,
                  std::size_t steps, std::vector<std::uint32_t>& registers) {
  const std::size_t bytes = size_of(each.input),
                    held = is_a ? each.a_registers() : each.b_registers();
  for (std::size_t step = 0; step < steps; ++step) {
    for (std::size_t i = 0; i < each.threads() * held; ++i) {
      const auto [line, along] = operand_place(each, is_a, i / held, i % held);
      std::uint32_t& packed = registers.emplace_back();
      for (std::size_t byte = 0; byte < 4; byte += bytes) {
        const std::size_t k = step * each.depth() + (along * 4 + byte) / bytes;
        packed |= (is_a ? element(from, corner.matrix, corner.row + line, k)
                        : element(from, corner.matrix, k, corner.column + line))
                  << (8 * byte);
      }
    }
  }
}

std::vector<Corner> corners_of(const Instruction& each, const Shape& shape) {
  std::vector<Corner> corners;
  for (std::size_t matrix = 0; matrix < shape[0]; ++matrix) {
    for (std::size_t row = 0; row < shape[1]; row += each.rows()) {
      for (std::size_t column = 0; column < shape[2]; column += each.columns())
        corners.push_back({matrix, row, column});
    }
  }
  return corners;
}

}  // namespace

std::size_t Instruction::rows() const {
  return family == mma_m8n8 ? 8 : family == wgmma ? 64 : 16;
}

std::size_t Instruction::threads() const {
  return family == wgmma ? 128 : family == mfma ? 64 : 32;
}

// An m8n8 instruction does four products at once, which are all given the same operands.
std::size_t Instruction::a_registers() const {
  return family == mma_m8n8 ? 2 : rows() * depth_registers / threads();
}

std::size_t Instruction::b_registers() const {
  if (family == mma_m16n8) return a_registers() / 2;
  return family == wgmma ? 1 : a_registers();
}

Tensor run_instruction(const Instruction& instruction, const Tensor& a, const Tensor& b,
                       const Tensor& c, const std::function<void(Registers&)>& launch) {
  const Shape& shape = c.shape;
  if (shape.size() != 3 || a.shape.size() != 3 ||
      a.shape != Shape{shape[0], shape[1], a.shape[2]} ||
      b.shape != Shape{shape[0], a.shape[2], shape[2]} || b.format != a.format) {
    throw Error(ErrorKind::usage,
                "a black box takes (T, M, K) and (T, K, N) of one format, and (T, M, N)");
  }
  const auto corners = corners_of(instruction, shape);
  const std::size_t bytes = size_of(c.format), held = instruction.results();
  const auto for_each_result = [&](const auto& visit) {
    std::size_t byte = 0;
    for (const Corner& corner : corners) {
      for (std::size_t i = 0; i < instruction.threads() * held; ++i, byte += bytes) {
        const auto [row, column] = result_place(instruction, i / held, i % held);
        if (corner.row + row >= shape[1] || corner.column + column >= shape[2]) continue;
        const auto position =
            (corner.matrix * shape[1] + corner.row + row) * shape[2] + corner.column + column;
        visit(position, byte / 4, byte % 4 * 8);
      }
    }
  };
  Registers registers{corners.size(), (a.shape[2] + instruction.depth() - 1) / instruction.depth()};
  for (const Corner& corner : corners) {
    deal_operand(instruction, true, a, corner, registers.steps, registers.a);
    deal_operand(instruction, false, b, corner, registers.steps, registers.b);
  }
  registers.d.resize(corners.size() * instruction.threads() * instruction.d_registers());
  for_each_result(
      [&](auto position, auto at, auto shift) { registers.d[at] |= c.word(position) << shift; });
  if (!registers.a.empty()) launch(registers);
  const NewTensor d(c.format, shape);
  for_each_result(
      [&](auto position, auto at, auto shift) { d.set(position, registers.d[at] >> shift); });
  return d.tensor();
}

}  // namespace hawk::tensorcore
