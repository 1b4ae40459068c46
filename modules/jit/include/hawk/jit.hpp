// A portable kernel that is built, and tuned if it has tunables, when it is first called.
#pragma once

#include "hawk/context.hpp"
#include "hawk/runtime.hpp"
#include "hawk/tune.hpp"

namespace hawk {

/// A Jit builds its kernel for the device that holds the arrays, and builds again when the
/// environment or the thread's scoped defaults change. It keeps the scoped defaults that were in
/// force when it was created. It is thread-safe.
class Jit {
 public:
  /// `kernel` is needed only if the sources define several kernels.
  Jit(Context context, Request request, std::string kernel = {});

  template <class... Arguments>
  void operator()(Arguments&&... arguments) const {
    const std::array<Argument, sizeof...(Arguments)> all{Argument(arguments)...};
    prepare(all).call(all);
  }

  /// Returns the function for these arguments. If it has to be built, the build's warnings are
  /// added to `warnings`.
  Function prepare(std::span<const Argument> arguments, const BuildOptions& options = {},
                   std::vector<Warning>* warnings = nullptr) const;
  /// The same, with further options for a search.
  Function prepare(std::span<const Argument> arguments, const BuildOptions& options,
                   std::vector<Warning>* warnings, const TuneOptions& tuning) const;
  /// Works like `prepare`, but returns nullopt if the function would have to be built.
  std::optional<Function> find(std::span<const Argument> arguments) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace hawk
