// Times a call, in the program hawk-trial. A forked child would not do: a GPU's driver does not
// survive a fork, and a crash or a hang on a GPU ends only with its process.
#include <algorithm>

#include "exec/installation.hpp"
#include "hawk/bundle.hpp"
#include "modules/runtime/driver.hpp"
#include "modules/runtime/pack.hpp"
#include "modules/tune/job.hpp"
#include "modules/tune/runner.hpp"

namespace hawk::tuning {
namespace {

// Copies keep the alignment of the user's arrays, up to this many bytes.
constexpr std::uintptr_t kept_alignment = 256;

std::uintptr_t address_of(const Array& array) {
  return reinterpret_cast<std::uintptr_t>(array.data);
}

class CallRunner : public Runner {
 public:
  CallRunner(const RequestContext& context, const Workload& workload, const Device& device)
      : Runner(context),
        workload_(workload),
        device_(device),
        job_{workload.kernel,
             {},
             workload.arguments,
             std::vector<std::size_t>(workload.arguments.size()),
             tolerance_} {
    save_arrays();
  }

 private:
  void measure(const Result& built, Trial& trial) override {
    job_.launch = workload_.launch ? workload_.launch(trial.config) : Launch();
    job_.launch.stream = nullptr;
    job_.launch.device = device_;
    remove_tree(file("bundle"));
    bundle::write(built, file("bundle"));
    run_job(!has_reference(), trial);
    // The arguments do not match the kernel, so this is a usage error and not a bad config.
    if (!has_reference() && trial.dropped == "failed") throw Error(ErrorKind::usage, trial.reason);
  }

  // If an output already holds the answer, a candidate that skips work would go unnoticed. So if
  // the default config leaves a block unchanged, but writes to it once it is zeroed, every trial
  // starts with that block zeroed.
  void check_reference(const Result&, const Config& config) override {
    const auto runs_well = [&] {
      Trial trial{config};
      run_job(true, trial);
      return trial.dropped.empty();
    };
    Strings unchanged;
    for (const auto& number : writable_blocks_) {
      if (!was_written(number)) unchanged.push_back(number);
    }
    for (const auto& number : unchanged) {
      const auto block = file("block" + number), kept = file("kept");
      std::filesystem::rename(block, kept);
      write_file(block, std::string(std::filesystem::file_size(kept), '\0'));
      if (!runs_well() || !was_written(number)) std::filesystem::rename(kept, block);
    }
    if (unchanged.empty() || runs_well()) return;
    throw Error(ErrorKind::check,
                "the default config ran once, but failed on the same arrays later");
  }

  std::string file(const std::string& name) const { return folder_.path() + "/" + name; }

  bool was_written(const std::string& block) const {
    return MappedFile(file("block" + block), "an array").bytes() !=
           MappedFile(file("after" + block), "an array").bytes();
  }

  void run_job(bool is_reference, Trial& trial) {
    job_.is_reference = is_reference;
    write_file(file("job"), encode(job_));
    remove_tree(file("outcome"));
    if (!run_program({home() + "/modules/hawk-trial", folder_.path()}, trial)) return;
    const auto config = std::move(trial.config);
    trial = status_of(file("outcome")) ? decode_trial(read_start(file("outcome")))
                                       : Trial{{}, 0, "crashed", "it ended its process"};
    trial.config = config;
  }

  // Arrays that overlap go into one block, so that their copies overlap too.
  void save_arrays() {
    std::multimap<std::pair<int, std::uintptr_t>, std::size_t> in_order;
    for (std::size_t i = 0; i < job_.arguments.size(); ++i) {
      if (const auto* array = std::get_if<Array>(&job_.arguments[i])) {
        in_order.emplace(std::pair(array->device.target, address_of(*array)), i);
      }
    }
    std::string block;
    std::size_t count = 0;
    std::uintptr_t start = 0;
    const auto finish_block = [&] {
      if (count > 0)
        write_file(file("block" + std::to_string(count - 1)), std::exchange(block, {}));
    };
    for (const auto& [place, i] : in_order) {
      auto& array = std::get<Array>(job_.arguments[i]);
      if (count == 0 || address_of(array) < start || address_of(array) >= start + block.size()) {
        finish_block();
        start = address_of(array) / kept_alignment * kept_alignment;
        ++count;
      }
      const auto offset = address_of(array) - start;
      block.resize(std::max(block.size(), offset + array.bytes()));
      // Skip an unusable array. The call itself rejects it later, and names the parameter.
      if (runtime::why_unusable(array, array.device).empty())
        runtime::copy(array, Array::of(&block[offset], array.bytes()));
      array.data = reinterpret_cast<void*>(offset);  // NOLINT(performance-no-int-to-ptr)
      job_.blocks[i] = count - 1;
      if (!array.is_read_only) add_unique(writable_blocks_, std::to_string(count - 1));
    }
    finish_block();
  }

  const Workload& workload_;
  const Device device_;
  Job job_;
  Strings writable_blocks_;
};

}  // namespace

std::unique_ptr<Runner> call_runner(const RequestContext& context, const Workload& workload,
                                    const Device& device) {
  return std::make_unique<CallRunner>(context, workload, device);
}

}  // namespace hawk::tuning
