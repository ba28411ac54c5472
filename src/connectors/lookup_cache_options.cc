#include "connectors/lookup_cache_options.h"

namespace inlet {
namespace {

const Option<std::string> kCacheKind{
    {.name = "lookup.cache",
     .default_value = "NONE",
     .choices = {"NONE", "PARTIAL", "FULL"},
     .help = "Whether a lookup join asks the table each time, keeps recent answers, or keeps the "
             "whole table in memory."}};
const Option<int64_t> kCachedRows{
    {.name = "lookup.partial-cache.max-rows", .help = "How many rows each task's cache keeps."}};
const Option<Duration> kExpireAfterWrite{
    {.name = "lookup.partial-cache.expire-after-write", .help = "How long an answer is kept."}};
const Option<Duration> kExpireAfterAccess{{.name = "lookup.partial-cache.expire-after-access",
                                           .help = "How long an answer is kept while unused."}};
const Option<bool> kCachesMissingKey{{.name = "lookup.partial-cache.cache-missing-key",
                                      .old_names = {"lookup.cache.caching-missing-key"},
                                      .default_value = "true",
                                      .help = "Whether the cache keeps that a key has no row."}};
const Option<int64_t> kShortCachedRows{
    {.name = "lookup.cache.max-rows",
     .old_names = {"connector.lookup.cache.max-rows"},
     .help = "With `lookup.cache.ttl`, a short way to ask for a partial cache of this size."}};
const Option<Duration> kShortCacheTtl{{.name = "lookup.cache.ttl",
                                       .old_names = {"connector.lookup.cache.ttl"},
                                       .help = "How long that cache keeps an answer."}};
const Option<std::string> kReloadStrategy{{.name = "lookup.full-cache.reload-strategy",
                                           .default_value = "PERIODIC",
                                           .choices = {"PERIODIC"},
                                           .help = "When a full cache is read again."}};
const Option<Duration> kReloadInterval{{.name = "lookup.full-cache.periodic-reload.interval",
                                        .help = "How long a full cache is used."}};

Result<PartialCache> ReadPartialCache(const Properties& options) {
  PartialCache cache;
  ARROW_ASSIGN_OR_RAISE(cache.max_rows, options.Find(kCachedRows));
  ARROW_ASSIGN_OR_RAISE(cache.expire_after_write, options.Find(kExpireAfterWrite));
  ARROW_ASSIGN_OR_RAISE(cache.expire_after_access, options.Find(kExpireAfterAccess));
  if (cache.max_rows.value_or(0) < 0) {
    return ErrorAt(options.SpanOf(kCachedRows), "'{}' cannot be negative", kCachedRows.name);
  }
  if (cache.max_rows || cache.expire_after_write || cache.expire_after_access) return cache;
  return ErrorAt(options.SpanOf(kCacheKind), "a PARTIAL cache needs a limit: set '{}' or '{}'",
                 kCachedRows.name, kExpireAfterWrite.name);
}

/// As in Flink, a size or a time of 0 or less turns this cache off.
Result<std::optional<PartialCache>> ReadShortForm(const Properties& options) {
  ARROW_ASSIGN_OR_RAISE(const auto rows, options.Find(kShortCachedRows));
  ARROW_ASSIGN_OR_RAISE(const auto ttl, options.Find(kShortCacheTtl));
  if (rows.has_value() != ttl.has_value()) {
    return ErrorAt(rows ? options.SpanOf(kShortCachedRows) : options.SpanOf(kShortCacheTtl),
                   "a lookup cache needs both '{}' and '{}'", kShortCachedRows.name,
                   kShortCacheTtl.name);
  }
  if (!rows || !ttl || *rows <= 0 || *ttl <= Duration(0)) return std::nullopt;
  return PartialCache{.max_rows = rows, .expire_after_write = ttl};
}

Result<Duration> ReadReloadInterval(const Properties& options) {
  ARROW_RETURN_NOT_OK(options.Get(kReloadStrategy));
  ARROW_ASSIGN_OR_RAISE(const auto interval, options.Find(kReloadInterval));
  if (interval) return *interval;
  return ErrorAt(options.SpanOf(kCacheKind), "a FULL cache needs '{}', such as '10 min'",
                 kReloadInterval.name);
}

}  // namespace

const OptionList& LookupCacheOptions() {
  static const OptionList options = {&kCacheKind,         &kCachedRows,       &kExpireAfterWrite,
                                     &kExpireAfterAccess, &kCachesMissingKey, &kShortCachedRows,
                                     &kShortCacheTtl,     &kReloadStrategy,   &kReloadInterval};
  return options;
}

Result<LookupCache> ReadLookupCache(const Properties& options) {
  ARROW_ASSIGN_OR_RAISE(const std::string kind, options.Get(kCacheKind));
  LookupCache cache;
  if (kind == "FULL") {
    ARROW_ASSIGN_OR_RAISE(cache.full_reload_interval, ReadReloadInterval(options));
  } else if (kind == "PARTIAL") {
    ARROW_ASSIGN_OR_RAISE(cache.partial, ReadPartialCache(options));
  } else {
    ARROW_ASSIGN_OR_RAISE(cache.partial, ReadShortForm(options));
  }
  if (cache.partial) {
    ARROW_ASSIGN_OR_RAISE(cache.partial->keeps_missing_keys, options.Get(kCachesMissingKey));
  }
  return cache;
}

}  // namespace inlet
