#include "plugins/launch/launch.hpp"

#include "util/limits.hpp"

namespace hawk::plugin {

void Launch::set_reading(const Reading& reading) const {
  const auto words = c_strings(reading.argv), key = c_strings(reading.key);
  const auto sources = c_strings(reading.sources), movable = c_strings(reading.movable_folders);
  const auto or_null = [](const std::string& text) {
    return text.empty() ? nullptr : text.c_str();
  };
  const hawk_reading given{
      sizeof given,   or_null(reading.pass_through), words.data(), key.data(),
      sources.data(), or_null(reading.output),       reading.uses, movable.data()};
  launch_->set_reading(launch_, &given);
}

const hawk_step& Launch::run(const Strings& argv, const Strings& environment,
                             IsUnwanted is_unwanted, std::uint32_t flags) const {
  const auto words = c_strings(argv), variables = c_strings(environment);
  const hawk_command command{sizeof command, words.data(), variables.data(), flags};
  const auto call_is_unwanted = [](void* data) noexcept {
    const auto& function = *static_cast<IsUnwanted*>(data);
    return static_cast<int>(function && function());
  };
  const hawk_step* step = launch_->run(launch_, &command, call_is_unwanted, &is_unwanted);
  expect(step != nullptr);
  return *step;
}

const hawk_step* Launch::find(const Strings& key) const {
  return launch_->find(launch_, c_strings(key).data());
}

const hawk_step& Launch::restore(const hawk_step* step) const {
  expect(launch_->restore(launch_, step) != 0);
  return *step;
}

void Launch::store(const hawk_step& step, const Strings& key, const Strings& covered) const {
  launch_->store(launch_, &step, c_strings(key).data(), c_strings(covered).data());
}

WordReader Launch::word_reader() const {
  return [*this](const std::string& given) {
    expect(!is_stream(given));
    const auto words =
        split_words(read_file(path(given), limits::source_bytes, "the response file"));
    expect(words.has_value());
    return words.value_or(Strings());
  };
}

bool Launch::prepare(const std::string& key, const char* file, std::function<bool()> make) const {
  const auto call_make = [](hawk_call*, void* data, hawk_strings) noexcept {
    try {
      return static_cast<int>((*static_cast<decltype(make)*>(data))());
    } catch (const std::exception&) {
      return 0;
    }
  };
  const hawk_preparation wanted{sizeof wanted, key.c_str(), file, call_make, &make, nullptr};
  return launch_->prepare(launch_, &wanted) != 0;
}

void Launch::decline_to_prepare(const std::string& why) const {
  const hawk_preparation none{sizeof none, nullptr, nullptr, nullptr, nullptr, why.c_str()};
  launch_->prepare(launch_, &none);
}

bool is_stream(const std::string& path) {
  return path == "-" || path.starts_with("/proc/") ||
         (path.starts_with("/dev/") && !path.starts_with("/dev/shm/"));
}

void expect(bool is_understood) {
  if (!is_understood) throw Error(ErrorKind::toolchain, "the command cannot be run in steps");
}

std::string read_step_file(const std::string& path) {
  return read_file(path, limits::image_bytes, "a step's file");
}

}  // namespace hawk::plugin
