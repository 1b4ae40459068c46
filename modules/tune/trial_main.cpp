// hawk-trial FOLDER: checks and times one candidate. job.hpp describes the folder.
#include <sys/resource.h>

#include <cstdio>

#include "hawk/bundle.hpp"
#include "modules/runtime/driver.hpp"
#include "modules/tune/compare.hpp"
#include "modules/tune/job.hpp"
#include "modules/tune/workload.hpp"
#include "util/files.hpp"

namespace hawk::tuning {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int least_runs = 3, most_runs = 1000;
constexpr std::chrono::milliseconds enough_time(30), long_time(1000);

// The memory of arrays that overlap.
class Block {
 public:
  Block(const std::string& file, const Device& device)
      : saved_(file, "the arrays"), memory_(original(), device) {}

  char* data() const { return static_cast<char*>(memory_.array().data); }
  /// Returns the block's current bytes, and notes whether the kernel has written to it.
  std::string read() {
    std::string bytes(saved_.bytes().size(), '\0');
    memory_.copy_to(Array::of(bytes.data(), bytes.size()));
    if (bytes != saved_.bytes()) pristine_.emplace(original(), memory_.array().device);
    return bytes;
  }
  void restore() const {
    if (pristine_) runtime::copy(pristine_->array(), memory_.array());
  }

 private:
  Array original() const { return Array::of(saved_.bytes().data(), saved_.bytes().size()); }

  MappedFile saved_;
  DeviceBuffer memory_;
  std::optional<DeviceBuffer> pristine_;
};

class Examiner {
 public:
  explicit Examiner(const std::string& folder)
      : folder_(folder),
        job_(decode_job(read_file(folder + "/job", UINT32_MAX, "the job"))),
        function_(function_in(bundle::read(folder + "/bundle"), job_.kernel)),
        arguments_(job_.arguments) {
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      auto* array = std::get_if<Array>(&arguments_[i]);
      if (!array) continue;
      const auto number = job_.blocks[i];
      const Block& block =
          blocks_.try_emplace(number, file("block", number), array->device).first->second;
      array->data = block.data() + offset_of(i);
    }
  }

  Trial examine() {
    run();
    for (auto& [number, block] : blocks_) {
      if (job_.is_reference) {
        write_file(file("after", number), block.read());
      } else if (auto difference = compare(number, block.read()); !difference.empty()) {
        return {{}, 0, "wrong", std::move(difference)};
      }
    }
    // The run above was the warm-up. Noise only ever adds time, so the fastest run counts.
    auto fastest = Clock::duration::max();
    const auto start = Clock::now();
    for (int runs = 0;
         runs < most_runs && Clock::now() - start < (runs < least_runs ? long_time : enough_time);
         ++runs) {
      for (const auto& [number, block] : blocks_) block.restore();
      fastest = std::min(fastest, run());
    }
    return {{}, std::chrono::duration<double>(fastest).count()};
  }

 private:
  std::string file(const char* stem, std::size_t number) const {
    return folder_ + "/" + stem + std::to_string(number);
  }
  std::size_t offset_of(std::size_t argument) const {
    return reinterpret_cast<std::uintptr_t>(std::get<Array>(job_.arguments[argument]).data);
  }

  Clock::duration run() const {
    const auto start = Clock::now();
    function_.call(arguments_, job_.launch);
    synchronize(job_.launch.device.value_or(Device()));
    return Clock::now() - start;
  }

  std::string compare(std::size_t block, std::string_view found) const {
    const MappedFile expected(file("after", block), "the default config's output");
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      const auto* array = std::get_if<Array>(&arguments_[i]);
      if (!array || job_.blocks[i] != block) continue;
      const auto part = [&](std::string_view bytes) {
        return bytes.substr(offset_of(i), array->bytes());
      };
      const auto difference =
          first_difference(array->dtype, part(expected.bytes()), part(found), job_.tolerance);
      if (!difference.empty()) return "in argument " + std::to_string(i + 1) + ", " + difference;
    }
    return {};
  }

  const std::string folder_;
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
