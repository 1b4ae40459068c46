#include "support/ledger.hpp"

namespace hawk {
namespace {

thread_local Ledger::Scope* scope = nullptr;
thread_local Ledger* open_ledger = nullptr;

void add_look(const std::string& path, Look look) {
  const Onlooker nobody({});
  if (path.starts_with("/proc/")) return Ledger::add({path, Condition::text, read_start(path)});
  const auto status = status_of(path);
  const auto stamp = status ? Stamp::of(*status) : Stamp{};
  Ledger::add_status(path, status ? &stamp : nullptr,
                     status && S_ISDIR(status->st_mode) && look != Look::listing);
  if (!status || look != Look::links) return;
  if (auto real = real_path(path); real != path)
    Ledger::add({path, Condition::links, std::move(real)});
}

}  // namespace

Ledger::Scope::Scope(Ledger* ledger, std::function<bool(const std::string&)> is_users)
    : ledger_(ledger),
      is_users_(std::move(is_users)),
      outer_(std::exchange(scope, this)),
      onlooker_(ledger ? add_look : nullptr) {
  open_ledger = ledger;
}

Ledger::Scope::~Scope() {
  scope = outer_;
  open_ledger = scope ? scope->ledger_ : nullptr;
}

bool Ledger::is_open() {
  return open_ledger && !open_ledger->is_spoilt;
}

void Ledger::add(Condition condition) {
  if (!is_open()) return;
  const bool is_users = scope->is_users_ && scope->is_users_(condition.name);
  (is_users ? open_ledger->users : open_ledger->toolchain).insert(std::move(condition));
}

void Ledger::add_status(const std::string& path, const Stamp* stamp, bool only_as_folder) {
  if (!is_open()) return;
  if (!stamp) return add({path, Condition::absent});
  if (only_as_folder) return add({path, Condition::folder});
  if (!stamp->is_settled()) return spoil();
  add({path, Condition::stamp, std::string(stamp->bytes())});
}

void Ledger::add_warning(const Warning& warning) {
  if (is_open()) open_ledger->warnings.push_back(warning);
}

void Ledger::add_record(const std::string& key) {
  if (is_open()) open_ledger->records.insert(key);
}

void Ledger::add_all(const Ledger& other) {
  if (other.is_spoilt) spoil();
  if (!is_open()) return;
  open_ledger->toolchain.insert(other.toolchain.begin(), other.toolchain.end());
  open_ledger->records.insert(other.records.begin(), other.records.end());
  for (const auto& warning : other.warnings) add_warning(warning);
}

void Ledger::spoil() {
  if (open_ledger) open_ledger->is_spoilt = true;
}

}  // namespace hawk
