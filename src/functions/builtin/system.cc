// Functions whose results come from the session, the clock or chance, not from the row.
#include <arrow/api.h>

#include <iterator>
#include <memory>
#include <random>
#include <string>

#include "base/mutex.h"
#include "base/units.h"
#include "functions/registry.h"

namespace inlet {
namespace {

constexpr int64_t kMicrosPerMilli = 1'000;

Result<ArrayPtr> InstantAt(int64_t millis) {
  const arrow::TimestampScalar instant(millis * kMicrosPerMilli, ToArrow(Type::TimestampLtz(3)));
  return arrow::MakeArrayFromScalar(instant, 1);
}

/// The clock is read once for a batch of rows.
Term BindRowTime(Call& call) {
  call.deterministic = false;
  return call.Returning(Type::TimestampLtz(3)).Finish([](const Operands&) {
    return InstantAt(NowMillis());
  });
}

Term BindQueryTime(Call& call) {
  const Type type = call.result;
  if (!call.context.batch_mode) return call.Cast(BindRowTime(call), type);
  ARROW_ASSIGN_OR_RAISE(ArrayPtr start, InstantAt(call.context.query_start_millis));
  return call.Cast(MakeLiteral(std::move(start), Type::TimestampLtz(3).WithNullable(false)), type);
}

Term BindUnixTime(Call& call) {
  call.deterministic = false;
  return call.Finish([](const Operands&) {
    return arrow::MakeArrayFromScalar(arrow::Int64Scalar(NowMillis() / 1'000), 1);
  });
}

std::mt19937_64& RandomEngine() {
  thread_local std::mt19937_64 generator = [] {
    std::random_device device;
    std::seed_seq seed = {device(), device(), device(), device(), device(), device()};
    return std::mt19937_64(seed);
  }();
  return generator;
}

/// java.util.Random, so that a seed gives the numbers that it gives in Flink.
class JavaRandom {
 public:
  explicit JavaRandom(uint64_t seed) : state_(seed ^ kMultiplier) {}

  double NextDouble() {
    const int64_t high = NextBits(26);
    return static_cast<double>((high << 27) + NextBits(27)) * 0x1p-53;
  }

  Result<int32_t> NextInt(int64_t bound) {
    if (bound <= 0) return Error("the bound of RAND_INTEGER must be positive, not {}", bound);
    if ((bound & (bound - 1)) == 0) return static_cast<int32_t>((bound * NextBits(31)) >> 31);
    while (true) {
      const int64_t bits = NextBits(31);
      if (bits - bits % bound + bound <= int64_t{1} << 31)
        return static_cast<int32_t>(bits % bound);
    }
  }

 private:
  static constexpr uint64_t kMultiplier = 0x5DEECE66D;

  int64_t NextBits(int count) {
    state_ = (state_ * kMultiplier + 0xB) & ((uint64_t{1} << 48) - 1);
    return static_cast<int64_t>(state_ >> (48 - count));
  }

  uint64_t state_;
};

/// A constant seed starts one sequence for all rows; any other starts a new one in each row.
class SeededRandom {
 public:
  explicit SeededRandom(std::optional<int64_t> constant_seed)
      : shared_(constant_seed ? std::make_shared<Shared>(JavaRandom(*constant_seed)) : nullptr) {}

  template <typename Draw>
  auto Next(int64_t seed, Draw draw) const {
    JavaRandom fresh(seed);
    if (!shared_) return draw(fresh);
    const MutexLock lock(shared_->mutex);
    return draw(shared_->random);
  }

 private:
  struct Shared {
    explicit Shared(JavaRandom start) : random(start) {}
    Mutex mutex;
    JavaRandom random GUARDED_BY(mutex);
  };

  std::shared_ptr<Shared> shared_;
};

Term BindRand(Call& call) {
  call.deterministic = false;
  if (call.size() == 0)
    return call.PerRow([] { return JavaRandom(RandomEngine()()).NextDouble(); });
  return call.PerRow([seeded = SeededRandom(call.ConstantInteger(0))](int32_t seed) {
    return seeded.Next(seed, [](JavaRandom& random) { return random.NextDouble(); });
  });
}

Term BindRandInteger(Call& call) {
  call.deterministic = false;
  if (call.size() == 1) {
    return call.PerRow([](int32_t bound) { return JavaRandom(RandomEngine()()).NextInt(bound); });
  }
  return call.PerRow([seeded = SeededRandom(call.ConstantInteger(0))](int32_t seed, int32_t bound) {
    return seeded.Next(seed, [bound](JavaRandom& random) { return random.NextInt(bound); });
  });
}

Term BindUuid(Call& call) {
  call.deterministic = false;
  return call.Returning({.id = TypeId::kChar, .precision = 36})
      .PerRow([](std::string& text) -> std::string_view {
        const uint64_t high = RandomEngine()();
        const uint64_t low = RandomEngine()();
        fmt::format_to(std::back_inserter(text), "{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}", high >> 32,
                       high >> 16 & 0xFFFF, high & 0xFFF, low >> 50 | 0x8000, low & 0xFFFFFFFFFFFF);
        return text;
      });
}

Term BindTypeOf(Call& call) {
  if (call.arguments[1]->kind() != Expression::Kind::kLiteral) {
    return Error("the second argument of TYPEOF must be TRUE or FALSE");
  }
  const bool serialized =
      static_cast<const arrow::BooleanArray&>(*call.arguments[1]->value()).Value(0);
  const Type& type = call.type(0);
  return call.Cast(MakeStringLiteral(serialized ? type.ToSerializedString() : type.ToString()),
                   call.result);
}

Term BindDatabase(Call& call) {
  return call.Cast(MakeStringLiteral(call.context.current_database), call.result);
}

}  // namespace

Family SystemFunctions() {
  return {"Clock, chance and session",
          {
              {"CURRENT_TIMESTAMP, NOW",
               "The time: of each row in streaming mode, of the query's start in batch mode.",
               "NOW() > TIMESTAMP '2020-01-01 00:00:00'",
               {{"() -> TIMESTAMP_LTZ(3)", BindQueryTime}}},
              {"LOCALTIMESTAMP",
               "The same, as the session's wall clock.",
               "LOCALTIMESTAMP > TIMESTAMP '2020-01-01 00:00:00'",
               {{"() -> TIMESTAMP(3)", BindQueryTime}}},
              {"CURRENT_DATE",
               "The date of LOCALTIMESTAMP.",
               "CURRENT_DATE > DATE '2020-01-01'",
               {{"() -> DATE", BindQueryTime}}},
              {"CURRENT_TIME, LOCALTIME",
               "The time of day of LOCALTIMESTAMP.",
               "LOCALTIME >= TIME '00:00:00'",
               {{"() -> TIME", BindQueryTime}}},
              {"PROCTIME, CURRENT_ROW_TIMESTAMP",
               "The time at which the row is processed, in either mode.",
               "PROCTIME() > TIMESTAMP '2020-01-01 00:00:00'",
               {{"() -> TIMESTAMP_LTZ(3)", BindRowTime}}},
              {"UNIX_TIMESTAMP",
               "The seconds since 1970.",
               "UNIX_TIMESTAMP() > 1600000000",
               {{"() -> BIGINT", BindUnixTime}}},
              {"RAND",
               "A random number from 0 up to 1. The argument is a seed.",
               "RAND() < 1",
               {{"() -> DOUBLE", BindRand}, {"(INT) -> DOUBLE", BindRand}}},
              {"RAND_INTEGER",
               "A random integer from 0 up to the last argument. The first of two is a seed.",
               "RAND_INTEGER(10) BETWEEN 0 AND 9",
               {{"(INT) -> INT", BindRandInteger}, {"(INT, INT) -> INT", BindRandInteger}}},
              {"UUID",
               "A random UUID, of version 4.",
               "UUID() LIKE '________-____-4___-____-____________'",
               {{"() -> STRING", BindUuid}}},
              {"TYPEOF",
               "The type of the value; with TRUE, as a catalog stores it.",
               "TYPEOF(1.5) = 'DECIMAL(2, 1) NOT NULL'",
               {{"(ANY, BOOLEAN = FALSE) -> STRING", BindTypeOf}}},
              {"CURRENT_DATABASE",
               "The database that USE chose.",
               "CURRENT_DATABASE() IS NOT NULL",
               {{"() -> STRING", BindDatabase}}},
          }};
}

}  // namespace inlet
