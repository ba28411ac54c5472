#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace inlet::mysql {

/// A Gtid is the global name of a transaction.
struct Gtid {
  /// The 16 bytes of the UUID of the server that began it, then any tag.
  std::string source;
  int64_t number = 0;

  std::string ToString() const;
};

class GtidSet {
 public:
  /// As MySQL shows one: `uuid:1-5:7:tag:1,uuid:3`.
  static std::optional<GtidSet> Parse(std::string_view text);
  std::string ToString() const;
  /// As the binlog holds one, and as a request for the binlog does.
  static std::optional<GtidSet> Decode(std::string_view bytes);
  std::string Encode() const;

  void Add(const Gtid& gtid) { Add(gtid.source, {gtid.number, gtid.number + 1}); }
  void Add(const GtidSet& other);
  bool Contains(const GtidSet& other) const;
  /// Completes a set that a user gave as the startup position. It adds what came before each
  /// source's first transaction, and what `purged` has of the sources that the set does not name.
  void FillIn(const GtidSet& purged);

 private:
  /// The end is not in it.
  struct Interval {
    int64_t begin = 0;
    int64_t end = 0;
  };

  void Add(const std::string& source, Interval interval);

  /// Ascending, and with gaps between them.
  std::map<std::string, std::vector<Interval>> sources_;
};

}  // namespace inlet::mysql
