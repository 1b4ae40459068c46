#include "plugins/common/host.hpp"

#include <dlfcn.h>

#include "util/files.hpp"

namespace hawk::plugin {
namespace {

constexpr std::uint64_t max_output_bytes = std::uint64_t{4} << 30;

// The message can be vague, because hawk already knows the cause and keeps only the first failure.
[[noreturn]] void service_failed() {
  throw Error(ErrorKind::toolchain, "a service failed");
}

std::uint32_t failure_kind(ErrorKind kind) {
  if (kind == ErrorKind::compile) return HAWK_FAIL_COMPILE;
  if (kind == ErrorKind::setting) return HAWK_FAIL_SETTING;
  return kind == ErrorKind::input ? HAWK_FAIL_INPUT : HAWK_FAIL_TOOLCHAIN;
}

std::string text_of(const char* text) {
  return text ? text : "";
}

}  // namespace

Strings Host::list(const std::string& setting) const {
  return to_strings(call_->setting(call_, setting.c_str()));
}

std::string Host::text(const std::string& setting) const {
  return text_of(call_->setting(call_, setting.c_str())[0]);
}

std::optional<std::string> Host::variable_if_set(const char* name) const {
  const char* value = call_->variable(call_, name);
  return value ? std::optional<std::string>(value) : std::nullopt;
}

std::string Host::find_program(const std::string& name) const {
  return text_of(call_->find_program(call_, name.c_str()));
}

std::string Host::work_file(std::string_view name) const {
  const char* dir = call_->work_dir(call_);
  if (!dir) service_failed();
  return absolute_path(name, dir);
}

Reply Host::run(const Strings& argv, const Strings& environment, std::uint32_t flags) const {
  const auto words = c_strings(argv), variables = c_strings(environment);
  const hawk_command command{sizeof command, words.data(), variables.data(), flags};
  const char* output = nullptr;
  const int status = call_->run(call_, &command, &output);
  if (status < 0) service_failed();
  return {status, output};
}

std::string Host::ask(const Strings& argv, const Strings& environment, std::uint32_t flags) const {
  auto reply = run(argv, environment, flags | HAWK_RUN_REMEMBER);
  if (reply.status == 0) return std::move(reply.output);
  const auto lines = split(reply.output, "\n");
  throw Error(ErrorKind::toolchain,
              quote(join(argv, " ")) + " ended with status " + std::to_string(reply.status) +
                  (lines.empty() ? "" : ": " + lines.back()),
              reply.output);
}

std::optional<Strings> Host::prepare(const std::string& key, const char* file,
                                     std::function<bool(const Strings&)> make) const {
  const auto call_make = [](hawk_call* call, void* data, hawk_strings fixed) noexcept {
    try {
      return static_cast<int>((*static_cast<decltype(make)*>(data))(to_strings(fixed)));
    } catch (...) {
      Host(call).fail_with_current();
      return 0;
    }
  };
  const hawk_preparation wanted{sizeof wanted, key.c_str(), file, call_make, &make, nullptr};
  const auto* fixed = call_->prepare(call_, &wanted);
  return fixed ? std::optional(to_strings(fixed)) : std::nullopt;
}

void Host::decline_to_prepare(const std::string& why) const {
  const hawk_preparation none{sizeof none, nullptr, nullptr, nullptr, nullptr, why.c_str()};
  call_->prepare(call_, &none);
}

void Host::set_toolchain(const Found& found) const {
  const auto archs = c_strings(found.archs), files = c_strings(found.files);
  const auto roots = c_strings(found.roots), notes = c_strings(found.notes);
  const hawk_toolchain toolchain{sizeof toolchain, found.version.c_str(), archs.data(),
                                 files.data(),     roots.data(),          notes.data()};
  call_->set_toolchain(call_, &toolchain);
}

void Host::add_unit(std::size_t source, const char* kind, const Strings& archs) const {
  call_->add_unit(call_, source, kind, c_strings(archs).data());
}

void Host::add_detail(const char* name, const std::string& value) const {
  call_->add_detail(call_, name, value.c_str());
}

void Host::add_blob(const std::string& name, std::string_view bytes) const {
  const hawk_blob blob{sizeof blob, name.c_str(), bytes.empty() ? "" : bytes.data(), bytes.size()};
  call_->add_blob(call_, &blob);
}

void Host::add_kernels(const std::vector<Kernel>& kernels) const {
  for (const auto& each : kernels) {
    const hawk_kernel kernel{sizeof kernel,
                             each.name.c_str(),
                             each.symbol.c_str(),
                             each.arch.c_str(),
                             each.registers.value_or(-1),
                             each.shared_bytes.value_or(-1),
                             each.spill_bytes.value_or(-1)};
    call_->add_kernel(call_, &kernel);
  }
}

std::string Host::read_output(const std::string& file) const {
  const auto path = work_file(file);
  if (!status_of(path)) {
    throw Error(ErrorKind::compile, "the compiler wrote no output; is a flag such as -E to blame?");
  }
  return read_file(path, max_output_bytes, "the compiler's output");
}

void Host::fail_with_current() const noexcept {
  try {
    throw;
  } catch (const SettingError& error) {
    call_->log(call_, error.log().c_str());
    call_->fail(call_, failure_kind(error.kind()), error.setting.c_str(), error.what());
  } catch (const Error& error) {
    call_->log(call_, error.log().c_str());
    call_->fail(call_, failure_kind(error.kind()), nullptr, error.what());
  } catch (const std::exception& error) {
    call_->fail(call_, HAWK_FAIL_TOOLCHAIN, nullptr, error.what());
  }
}

std::string_view find_blob(const hawk_join& join, std::string_view name) {
  for (const auto* const* blob = join.blobs; *blob; ++blob) {
    if ((*blob)->name == name) return {(*blob)->data, (*blob)->length};
  }
  throw Error(ErrorKind::toolchain, "no unit gave " + quote(name));
}

std::string helper_path(std::string_view name) {
  Dl_info info{};
  ::dladdr(&max_output_bytes, &info);
  const std::string_view file = info.dli_fname;
  return absolute_path(name, file.substr(0, file.rfind('.')));
}

Strings& operator+=(Strings& words, const Strings& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

}  // namespace hawk::plugin
