// Only tests include these helpers.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "base/status.h"

#define ASSERT_OK(expression) ASSERT_THAT(::inlet::ErrorText(expression), ::testing::IsEmpty())
#define EXPECT_OK(expression) EXPECT_THAT(::inlet::ErrorText(expression), ::testing::IsEmpty())
#define EXPECT_ERROR(expression, text) \
  EXPECT_THAT(::inlet::ErrorText(expression), ::testing::HasSubstr(text))

namespace inlet {

inline std::string ErrorText(const Status& status) { return status.message(); }

template <typename T>
std::string ErrorText(const Result<T>& result) {
  return result.status().message();
}

/// Returns the result's value. An error fails the test by throwing.
template <typename T>
T Must(Result<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().message());
  return std::move(result).ValueUnsafe();
}

class TemporaryDirectory {
 public:
  TemporaryDirectory() : path_(std::filesystem::temp_directory_path() / "inlet-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
  }
  ~TemporaryDirectory() { std::filesystem::remove_all(path_); }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace inlet
