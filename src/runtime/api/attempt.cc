#include "runtime/api/attempt.h"

#include <fmt/format.h>

#include <charconv>
#include <random>

#include "storage/uri.h"

namespace inlet {
namespace {

constexpr size_t kTokenTimeDigits = 11;
constexpr size_t kTokenRandomDigits = 5;

}  // namespace

std::string Attempt::MakeToken(int64_t millis) {
  return fmt::format("{:0{}x}{}", millis, kTokenTimeDigits,
                     RandomToken().substr(0, kTokenRandomDigits));
}

int64_t Attempt::TimeOfToken(std::string_view token) {
  int64_t millis = 0;
  if (token.size() == kTokenTimeDigits + kTokenRandomDigits) {
    std::from_chars(token.data(), token.data() + kTokenTimeDigits, millis, 16);
  }
  return millis;
}

std::string RandomToken() { return fmt::format("{:08x}", std::random_device()()); }

std::string JobDirectory(const std::string& location, const std::string& job_id) {
  return JoinUri(JoinUri(location, "_inlet"), job_id);
}

}  // namespace inlet
