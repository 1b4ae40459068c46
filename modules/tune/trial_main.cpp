// hawk-trial FOLDER: checks and times one candidate. job.hpp describes the folder.
#include <dlfcn.h>
#include <sys/resource.h>

#include <cstdio>
#include <limits>

#include "hawk/bundle.hpp"
#include "modules/runtime/driver.hpp"
#include "modules/runtime/layout.hpp"
#include "modules/tune/compare.hpp"
#include "modules/tune/job.hpp"
#include "modules/tune/saved_arrays.hpp"
#include "modules/tune/workload.hpp"
#include "util/files.hpp"

namespace hawk::tuning {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int least_runs = 3, most_runs = 1000;
constexpr std::chrono::milliseconds enough_time(30), long_time(1000);

Array host_array(std::string_view bytes) {
  return Array::of(bytes.data(), bytes.size());
}

// The memory of arrays that overlap.
class Block {
 public:
  Block(std::string_view bytes, const Device& device) : memory_(host_array(bytes), device) {}

  char* data() const { return static_cast<char*>(memory_.array().data); }
  void write(std::string_view bytes) const { runtime::copy(host_array(bytes), memory_.array()); }
  std::string read() const { return runtime::content_of(memory_.array()); }
  /// Keeps a copy on the device for `restore`.
  void keep(std::string_view bytes) { kept_.emplace(host_array(bytes), memory_.array().device); }
  void restore() const {
    if (kept_) runtime::copy(kept_->array(), memory_.array());
  }

 private:
  DeviceBuffer memory_;
  std::optional<DeviceBuffer> kept_;
};

class Examiner {
 public:
  explicit Examiner(const std::string& folder)
      : files_(folder),
        job_(decode_job(read_file(folder + "/job", UINT32_MAX, "the job"))),
        function_(function_in(bundle::read(folder + "/bundle"), job_.kernel).with(job_.attributes)),
        arguments_(job_.arguments) {}

  Trial examine() {
    try {
      place_arrays();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::usage) throw;
      return {{}, 0, no_device, error.what()};
    }
    for (const DataSet set : job_.sets) {
      if (set != DataSet::given) load(set);
      run();
      if (auto difference = examine_outputs(set); !difference.empty()) {
        return {{}, 0, "wrong", std::move(difference)};
      }
    }
    return {{}, job_.is_timed ? time() : 0};
  }

 private:
  Device device() const { return job_.launch.device.value_or(Device()); }
  std::size_t offset_of(std::size_t argument) const {
    return reinterpret_cast<std::uintptr_t>(std::get<Array>(job_.arguments[argument]).data);
  }

  void place_arrays() {
    // The runtime takes a driver that is loaded already.
    if (!job_.driver.empty()) ::dlopen(job_.driver.c_str(), RTLD_NOW);
    synchronize(device());
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      auto* array = std::get_if<Array>(&arguments_[i]);
      if (!array) continue;
      const auto number = job_.blocks[i];
      const auto saved = files_.before(DataSet::given, number);
      const Block& block = blocks_.try_emplace(number, saved.bytes(), array->device).first->second;
      array->data = block.data() + offset_of(i);
    }
  }

  void load(DataSet set) const {
    for (const auto& [number, block] : blocks_) block.write(files_.before(set, number).bytes());
  }

  // Returns its seconds.
  double run() const {
    const auto call = [&] { function_.call(arguments_, job_.launch); };
    if (device().target == Device::host) {
      const auto start = Clock::now();
      call();
      return std::chrono::duration<double>(Clock::now() - start).count();
    }
    auto& driver = runtime::Driver::of(device().target);
    const auto entered = driver.enter(device().index);
    return driver.time(call);
  }

  // Returns what is wrong with them, or "".
  std::string examine_outputs(DataSet set) {
    for (auto& [number, block] : blocks_) {
      const auto found = block.read();
      const auto before = files_.before(set, number);
      const bool is_written = found != before.bytes();
      if (is_written && set == DataSet::given && job_.is_timed) block.keep(before.bytes());
      if (job_.records) {
        is_written ? write_file(files_.after_path(set, number), found)
                   : remove_tree(files_.after_path(set, number));
      } else if (auto difference = compare(set, number, found); !difference.empty()) {
        return difference;
      }
    }
    return {};
  }

  std::string compare(DataSet set, std::size_t block, std::string_view found) const {
    const auto expected = files_.after(set, block);
    for (const std::size_t i : job_.compared) {
      if (job_.blocks[i] != block) continue;
      const auto& array = std::get<Array>(arguments_[i]);
      const auto part = [&](std::string_view bytes) {
        return bytes.substr(offset_of(i), array.bytes());
      };
      const auto difference = first_difference(array.dtype, part(expected.bytes()), part(found),
                                               Tolerances(job_.tolerance));
      if (difference.empty()) continue;
      return (set == DataSet::varied ? "on varied numbers, in argument " : "in argument ") +
             std::to_string(i + 1) + ", " + difference;
    }
    return {};
  }

  // The runs so far were the warm-up. Noise only ever adds time, so the fastest run counts.
  double time() const {
    if (job_.sets.back() != DataSet::given) load(DataSet::given);
    double fastest = std::numeric_limits<double>::infinity();
    const auto start = Clock::now();
    for (int runs = 0;
         runs < most_runs && Clock::now() - start < (runs < least_runs ? long_time : enough_time);
         ++runs) {
      for (const auto& [number, block] : blocks_) block.restore();
      fastest = std::min(fastest, run());
    }
    return fastest;
  }

  const ArrayFiles files_;
  const Job job_;
  const Function function_;
  std::vector<Argument> arguments_;
  std::map<std::size_t, Block> blocks_;
};

Trial examine(const std::string& folder) try {
  return Examiner(folder).examine();
} catch (const Error& error) {
  return {{}, 0, error.kind() == ErrorKind::runtime ? "crashed" : "failed", error.what()};
}

}  // namespace
}  // namespace hawk::tuning

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  const rlimit none{};
  ::setrlimit(RLIMIT_CORE, &none);
  const std::string folder = argv[1];
  hawk::write_file(folder + "/outcome", hawk::tuning::encode(hawk::tuning::examine(folder)));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
