#include "session/client_defaults.h"

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "session/config_file.h"

namespace inlet {
namespace {

constexpr std::string_view kCurrentCatalog = "execution.current-catalog";
constexpr std::string_view kCurrentDatabase = "execution.current-database";

/// Today's name for a key under `execution.restart-strategy`, whose sub-keys had no strategy in
/// their names.
std::string RestartKey(std::string_view name, const std::string& strategy) {
  if (name == "type") return "restart-strategy.type";
  const bool of_rate = name.starts_with("max-failures") || name.starts_with("failure-rate") ||
                       (name == "delay" && strategy == "failure-rate");
  return fmt::format("restart-strategy.{}.{}", of_rate ? "failure-rate" : "fixed-delay", name);
}

/// The name of the setting that a key of the file stands for, or nothing if it sets none.
std::optional<std::string> SettingKey(const std::string& key, const Properties& file) {
  constexpr std::string_view kRestart = "execution.restart-strategy.";
  constexpr std::string_view kConfiguration = "configuration.";
  if (key.starts_with(kConfiguration)) return key.substr(kConfiguration.size());
  if (!key.starts_with(kRestart)) return key;
  const std::string strategy = file.GetText("execution.restart-strategy.type").value_or("fallback");
  if (strategy == "fallback") return std::nullopt;
  return RestartKey(key.substr(kRestart.size()), strategy);
}

/// Calls `use` with the name and the other keys of each entry of a list.
template <typename Use>
Status ForEachNamed(const Properties& objects, std::string_view list, const Use& use) {
  for (int index = 0;; ++index) {
    Properties keys = objects.WithoutPrefix(fmt::format("{}.{}.", list, index));
    if (keys.entries().empty()) return Status::OK();
    const auto name = keys.entries().find("name");
    if (name == keys.entries().end()) {
      return ErrorAt(keys.entries().begin()->second.key_span, "each of '{}' needs a 'name'", list);
    }
    const Properties::Entry entry = name->second;
    keys.Erase("name");
    ARROW_RETURN_NOT_OK(Locate(use(entry.value, keys), entry.value_span));
  }
}

Status ApplyModules(const Properties& objects, CatalogManager& catalogs) {
  std::vector<std::string> modules;
  ARROW_RETURN_NOT_OK(ForEachNamed(objects, "modules", [&](const auto& name, const auto& keys) {
    const std::string& kind = modules.emplace_back(keys.GetText("type").value_or(name));
    return std::ranges::count(catalogs.loaded_modules(), kind) > 0 ? Status::OK()
                                                                   : catalogs.LoadModule(kind);
  }));
  return modules.empty() ? Status::OK() : catalogs.UseModules(modules);
}

}  // namespace

Result<ClientDefaults> ClientDefaults::Load(const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(const Properties file, LoadConfigFile(path));
  const std::vector<std::string> known = {"catalogs",  "configuration", "deployment", "execution",
                                          "functions", "modules",       "tables"};
  ClientDefaults defaults;
  for (const auto& [key, entry] : file.entries()) {
    const std::string section = key.substr(0, key.find('.'));
    if (std::ranges::count(known, section) == 0) {
      return ErrorAt(entry.key_span, "unknown section '{}'{}", section, DidYouMean(section, known));
    }
    if (key == section && entry.value.empty()) continue;  // `tables: []`
    if (key == section) return ErrorAt(entry.value_span, "'{}' must hold keys and values", key);
    if (section == "tables") {
      return ErrorAt(
          entry.key_span,
          "tables in this file are not supported; CREATE them in a script given with -i");
    }
    if (section == "functions") {
      return ErrorAt(entry.key_span, "user-defined functions are not supported");
    }
    if (section == "catalogs" || section == "modules" || key == kCurrentCatalog ||
        key == kCurrentDatabase) {
      defaults.objects.Set(key, entry.value, entry.key_span, entry.value_span);
    } else if (const auto setting = SettingKey(key, file)) {
      defaults.settings.Set(*setting, entry.value, entry.key_span, entry.value_span);
    }
  }
  return defaults;
}

Status ClientDefaults::Apply(CatalogManager& catalogs) const {
  ARROW_RETURN_NOT_OK(ForEachNamed(objects, "catalogs", [&](const auto& name, const auto& keys) {
    return catalogs.OpenCatalog(name, keys);
  }));
  ARROW_RETURN_NOT_OK(ApplyModules(objects, catalogs));
  const auto& entries = objects.entries();
  if (const auto found = entries.find(kCurrentCatalog); found != entries.end()) {
    ARROW_RETURN_NOT_OK(Locate(catalogs.UseCatalog(found->second.value), found->second.value_span));
  }
  const auto found = entries.find(kCurrentDatabase);
  if (found == entries.end()) return Status::OK();
  return Locate(catalogs.UseDatabase(catalogs.current_catalog(), found->second.value),
                found->second.value_span);
}

}  // namespace inlet
