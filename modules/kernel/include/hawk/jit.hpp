// A portable kernel that is built, and tuned if it has tunables, when it is first called.
#pragma once

#include "hawk/context.hpp"
#include "hawk/runtime.hpp"

namespace hawk {

/// It builds for where the arrays live, and again when the environment or the thread's scoped
/// defaults change. It keeps the scoped defaults that were in force when it was made. Safe from
/// several threads.
class Jit {
 public:
  /// `kernel` is needed only if the sources have several.
  Jit(Context context, Request request, std::string kernel = {});

  template <class... Arguments>
  void operator()(Arguments&&... arguments) const {
    const std::array<Argument, sizeof...(Arguments)> all{Argument(arguments)...};
    prepare(all).call(all);
  }

  /// The function for such arguments. If it has to be built, the build's warnings are added.
  Function prepare(std::span<const Argument> arguments, const BuildOptions& options = {},
                   std::vector<Warning>* warnings = nullptr) const;
  /// The same, or nothing if it would have to be built.
  std::optional<Function> find(std::span<const Argument> arguments) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace hawk
