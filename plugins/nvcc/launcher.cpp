// nvcc's own command line, and its steps, each cached by itself.
#include <algorithm>
#include <filesystem>
#include <list>

#include "plugins/common/host_compiler.hpp"
#include "plugins/launch/early_step.hpp"
#include "plugins/launch/gcc_command.hpp"
#include "plugins/launch/preprocessed.hpp"
#include "plugins/launch/step_graph.hpp"
#include "plugins/nvcc/cached_step.hpp"
#include "plugins/nvcc/depfile.hpp"
#include "plugins/nvcc/host_half.hpp"
#include "plugins/nvcc/options.hpp"

namespace hawk::plugin::nvcc {
namespace {

// For a source with no external definition, the module id ends with a checksum and the process id.
bool holds_process_id(const std::string& module_id) {
  const auto parts = split(module_id, "_");
  return parts.size() > 2 && parts[parts.size() - 2].size() == 8 &&
         parts.back().find_first_not_of("0123456789") == std::string::npos;
}

class Replay {
 public:
  explicit Replay(const Launch& launch)
      : launch_(launch), command_(parse_with_variables(launch, launch.argv())) {
    expect(is_shown_by_dry_run(command_) && !is_script_with_own_work(command_.compiler));
    recipe_ = ask_for_recipe(launch, command_);
    for (const DryStep& step : recipe_.steps) {
      const auto index = add(step);
      for (const auto& name : step.writes) makers_[name] = index;
    }
  }

  int run() {
    launch_.print("", recipe_.messages.c_str());
    const int status = graph_.run(launch_);
    // nvcc has words of its own for a step that a signal has ended, or that cannot be run.
    expect(status < 126 || status == 255);
    if (status != 0) return status;
    const auto is_free = [&](const std::string& file) {
      return is_free_of_folder(read_step_file(file), command_.inputs().front());
    };
    if (!cudafe_ && std::ranges::all_of(texts_, is_free)) launch_.free_folders();
    if (command_.has({"-keep"})) hand_over_kept_files();
    return 0;
  }

 private:
  void hand_over_kept_files() const {
    for (const auto& [name, maker] : makers_) {
      if (status_of(launch_.file(name)))
        std::filesystem::rename(launch_.file(name), launch_.path(name));
    }
  }

  std::size_t add(const DryStep& step) {
    switch (step.tool) {
      case DryStep::preprocessor:
        texts_.push_back(launch_.file(step.writes.front()));
        return graph_.add(
            {}, [&](const auto& is_unwanted) { return &run_as_is(step.text, is_unwanted); });
      case DryStep::dependency_filter:
        return graph_.add_barrier([&, texts = texts_](const auto& is_unwanted) {
          return write_depfile(step, texts, is_unwanted);
        });
      case DryStep::cudafe:
        return add_cudafe(step);
      case DryStep::cicc:
        return add_cicc(step);
      case DryStep::ptxas:
        return add_cached(step, role_of_ptxas(step));
      case DryStep::host_half:
        return graph_.add_barrier([&](const auto& is_unwanted) {
          return &compile_host_half(launch_, recipe_, step, is_unwanted);
        });
      default:
        return graph_.add_barrier([&](const auto& is_unwanted) {
          const bool is_compile = holds(step.text, " -c -x c++ ");
          return &run_as_is(is_compile ? with_kept_names(launch_, step.text) : step.text,
                            is_unwanted);
        });
    }
  }

  // With debug information, a cubin holds the names of its own file and of the PTX.
  std::string role_of_ptxas(const DryStep& step) const {
    if (holds(step.text, " -g ") || holds(step.text, " --device-debug")) return {};
    return roles_.at(step.reads.front()) + "-" + word_after(step.text, " -arch=");
  }

  const hawk_step& run_as_is(const std::string& text, const IsUnwanted& is_unwanted) const {
    return launch_.run(in_shell(text), recipe_.environment, is_unwanted);
  }

  // A tool writes it, so that hawk sees it among the command's outputs.
  const hawk_step* write_depfile(const DryStep& step, const Strings& texts,
                                 const IsUnwanted& is_unwanted) const {
    const auto own = launch_.file("hawk-depfile");
    write_file(own, depfile_text(command_, recipe_.stem, texts));
    auto copy = in_shell(R"(exec cat "$0" > "$1")");
    const hawk_step& copied =
        launch_.run(copy += {own, step.text.substr(step.text.find("> ") + 2)}, {}, is_unwanted);
    expect(copied.status == 0);
    return nullptr;
  }

  CachedStep& make_cached(const DryStep& step, const std::string& role) {
    for (const auto& name : step.writes) roles_[name] = role;
    return cached_.emplace_back(launch_, recipe_, step, role);
  }

  std::vector<std::size_t> makers_of(const DryStep& step) const {
    std::vector<std::size_t> needs;
    needs.reserve(step.reads.size());
    for (const auto& name : step.reads) needs.push_back(makers_.at(name));
    return needs;
  }

  std::size_t add_cached(const DryStep& step, const std::string& role) {
    return graph_.add(makers_of(step),
                      [&cached = make_cached(step, role)](const auto& is_unwanted) {
                        const hawk_step* found = cached.find();
                        return found ? &cached.restore(found) : &cached.run(is_unwanted);
                      });
  }

  // Its look-up is a step of its own, because cicc waits only for that.
  std::size_t add_cudafe(const DryStep& step) {
    CachedStep& cached = make_cached(step, "host");
    cudafe_look_up_ = graph_.add(makers_of(step), [&](const auto&) {
      const hawk_step* found = cached.find();
      is_cudafe_found_ = found != nullptr;
      return found ? &cached.restore(found) : nullptr;
    });
    cudafe_ = graph_.add({cudafe_look_up_}, [&](const auto& is_unwanted) {
      return is_cudafe_found_ ? nullptr : &cached.run(is_unwanted);
    });
    return *cudafe_;
  }

  std::size_t add_cicc(const DryStep& step) {
    const auto role = word_after(step.text, " -arch ");
    if (!cudafe_) {
      const auto index = add_cached(step, role);
      cached_.back().ignore_unused_module_id();
      return index;
    }
    auto needs = makers_of(step);
    std::ranges::replace(needs, *cudafe_, cudafe_look_up_);
    return graph_.add(std::move(needs), [this, &cached = make_cached(step, role),
                                         cudafe = *cudafe_](const auto& is_unwanted) {
      return run_cicc(cached, cudafe, is_unwanted);
    });
  }

  // cicc needs only the module id from cudafe++, and nearly always makes the same one by itself. So
  // the two run side by side, and the ids are compared afterwards.
  const hawk_step* run_cicc(CachedStep& cached, std::size_t cudafe,
                            const IsUnwanted& is_unwanted) const {
    const auto id_file = cached.path_of(recipe_.stem + ".module_id"),
               own_id_file = id_file + "_of_cicc";
    std::optional<EarlyStep> early;
    if (!is_cudafe_found_) {
      const auto text = replace_all(cached.text(), "--module_id_file_name \"" + id_file + "\"",
                                    "--gen_module_id_file --module_id_file_name " + own_id_file);
      early.emplace(launch_, in_shell(text), recipe_.environment, is_unwanted);
    }
    expect(graph_.wait_for(cudafe));
    const auto id = read_step_file(id_file);
    const hawk_step* found = cached.find();
    if (found || holds_process_id(id)) early.reset();
    if (found) return &cached.restore(found);
    if (early) {
      const hawk_step& step = early->wait();
      if (has_content(own_id_file, id)) return &cached.adopt(&step);
    }
    return &cached.run(is_unwanted);
  }

  const Launch& launch_;
  const CommandLine command_;
  Recipe recipe_;
  StepGraph graph_;
  std::list<CachedStep> cached_;
  Strings texts_;                              // The preprocessed files so far.
  std::map<std::string, std::size_t> makers_;  // The step that writes each file.
  std::map<std::string, std::string> roles_;   // The role of that step.
  std::optional<std::size_t> cudafe_;
  std::size_t cudafe_look_up_ = 0;
  bool is_cudafe_found_ = false;
};

int run_steps(const Launch& launch) {
  return Replay(launch).run();
}

constexpr const char* compilers[] = {"nvcc", nullptr};
// nvcc takes the flags of its tools from variables, to which nvcc.profile only adds.
constexpr const char* variables[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS",   "NVCC_CCBIN",
                                     "INCLUDES",           "SYSTEM_INCLUDES",     "LIBRARIES",
                                     "CUDAFE_FLAGS",       "PTXAS_FLAGS",         "OCG_FLAGS",
                                     "NVVM_FLAGS",         "NVLINK_FLAGS",        "NV_NVVM_VERSION",
                                     HAWK_GCC_VARIABLES,   HAWK_DRIVER_VARIABLES, nullptr};
constexpr const char* sample_command[] = {"nvcc", "-arch=sm_80", "-c", nullptr};
constexpr hawk_launcher launcher = {
    sizeof launcher,           compilers, variables, sample_command, read_operation<read_command>,
    steps_operation<run_steps>};

}  // namespace
}  // namespace hawk::plugin::nvcc

const hawk_launcher* hawk_plugin_launcher() {
  return &hawk::plugin::nvcc::launcher;
}
