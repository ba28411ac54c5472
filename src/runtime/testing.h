// For tests only.
#pragma once

#include <utility>

#include "runtime/api/source.h"

namespace inlet {

/// A source that is planned but never read.
class UnreadSource : public Source {
 public:
  explicit UnreadSource(SourceTraits traits) : traits_(std::move(traits)) {}

  SourceTraits traits() const override { return traits_; }
  Result<std::unique_ptr<SplitEnumerator>> MakeEnumerator(const ReadContext&) const override {
    return Status::NotImplemented("this source has no splits");
  }
  Result<std::unique_ptr<SourceReader>> MakeReader(const ReadContext&) const override {
    return Status::NotImplemented("this source has no rows");
  }

 private:
  SourceTraits traits_;
};

}  // namespace inlet
