// GPUs' matrix instructions: a kernel for each, and which thread holds which element.
//
// The kernels only load registers, issue the instruction along K and store registers. The host code
// handles all the layouts, so they can be tested without a GPU.
#pragma once

#include "hawk/tensorcore.hpp"

namespace hawk::tensorcore {

/// A set of instructions with one layout.
enum class Family { mma_m8n8, mma_m16n8, wgmma, mfma };

/// One instruction. A register has 32 bits, and holds elements that are adjacent along K.
struct Instruction {
  Family family;
  Format input, output;
  std::size_t depth_registers;  ///< The number of registers that one row of A fills.
  std::string_view builtin{};   ///< The part of AMD's builtin name after "f32_16x16x".

  std::size_t rows() const;
  std::size_t columns() const { return family == Family::mfma ? 16 : 8; }
  std::size_t depth() const { return depth_registers * 4 / size_of(input); }
  std::size_t threads() const;
  /// These give the number of registers or results that each thread holds.
  std::size_t a_registers() const;
  std::size_t b_registers() const;
  std::size_t results() const { return family == Family::mma_m8n8 ? 8 : 4; }
  std::size_t d_registers() const { return results() * size_of(output) / 4; }
  std::string kernel_name() const;
};

/// What to build for a GPU.
struct InstructionSet {
  std::string name;  ///< The instruction's name, as a profile spells it.
  std::string arch;  ///< The arch to build for.
  std::vector<Instruction> instructions;
};

/// An empty `name` picks the arch's default instruction. Throws a usage error if hawk has no kernel
/// for the instruction.
InstructionSet instruction_set(const std::string& arch, std::string_view name);

/// CUDA or HIP source. Each kernel takes (a, b, d, int steps), and does one tile in each block.
/// `a` and `b` are laid out by tile, step, thread and register, and `d` by tile, thread and
/// register.
std::string kernel_source(const InstructionSet& set);

/// The buffers of one launch. `d` holds C at first.
struct Registers {
  std::size_t tiles = 0, steps = 0;
  std::vector<std::uint32_t> a{}, b{}, d{};
};

/// Implements a black box: distributes the operands into registers, calls `launch`, and collects D.
Tensor run_instruction(const Instruction& instruction, const Tensor& a, const Tensor& b,
                       const Tensor& c, const std::function<void(Registers&)>& launch);

}  // namespace hawk::tensorcore
