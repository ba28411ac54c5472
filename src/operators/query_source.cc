// Both ends of a bounded query: the sources that it reads, and the source that it is.
#include <arrow/api.h>
#include <arrow/compute/initialize.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/text.h"
#include "operators/cursor.h"
#include "operators/rows.h"

namespace inlet {
namespace {

constexpr const char* kSplitId = "query";

class SourceCursor : public Cursor {
 public:
  SourceCursor(std::shared_ptr<const Source> source, CursorContext& context)
      : source_(std::move(source)), context_(context) {}

  Result<BatchPtr> Next() override {
    if (!reader_) {
      ARROW_RETURN_NOT_OK(Open());
    }
    ARROW_ASSIGN_OR_RAISE(std::optional<SplitBatch> batch, reader_->Read(context_.timeout));
    if (const std::optional<SourceStop> stop = reader_->stop()) return stop->reason;
    context_.trouble = reader_->trouble();
    done_ = reader_->drained();
    if (done_) reader_.reset();
    if (!batch) return nullptr;
    ARROW_RETURN_NOT_OK(PassOnSkipped(batch->decoded));
    const BatchPtr& rows = batch->decoded.rows;
    if (!rows || rows->num_rows() == 0) return nullptr;
    context_.rows_read += rows->num_rows();
    return rows;
  }

  bool done() const override { return done_; }

 private:
  Status Open() {
    ARROW_ASSIGN_OR_RAISE(const auto enumerator, source_->MakeEnumerator(context_.read));
    ARROW_ASSIGN_OR_RAISE(const auto splits, enumerator->Discover({}, /*from_start=*/true));
    ARROW_ASSIGN_OR_RAISE(reader_, source_->MakeReader(context_.read));
    return reader_->AddSplits(splits);
  }

  Status PassOnSkipped(DecodedBatch& decoded) {
    DecodedBatch& skipped = context_.skipped;
    if (!decoded.rejected.empty()) {
      const SourceTraits traits = source_->traits();
      if (!traits.skips_bad_records) {
        return Error(
            "bad record: {}{}", DescribeRejected(decoded.rejected.front()),
            traits.skip_hint.empty() ? "" : "\nTo skip such records, see " + traits.skip_hint);
      }
      std::ranges::move(decoded.rejected, std::back_inserter(skipped.rejected));
    }
    if (skipped.nulled_fields == 0) skipped.nulled_field_example = decoded.nulled_field_example;
    skipped.nulled_fields += decoded.nulled_fields;
    return Status::OK();
  }

  std::shared_ptr<const Source> source_;
  CursorContext& context_;
  std::unique_ptr<SourceReader> reader_;
  bool done_ = false;
};

class QueryEnumerator : public SplitEnumerator {
 public:
  Result<std::vector<Split>> Discover(const std::vector<Split>& known,
                                      bool /*from_start*/) override {
    if (!known.empty()) return std::vector<Split>{};
    return std::vector<Split>{{.id = kSplitId}};
  }
};

class QueryReader : public SourceReader {
 public:
  QueryReader(BoundedQuery query, const ReadContext& context)
      : query_(std::move(query)),
        context_{.read = {.batch_rows = context.batch_rows, .memory_bytes = context.memory_bytes}} {
  }

  Status AddSplits(const std::vector<Split>& splits) override {
    if (splits.empty()) return Status::OK();
    has_split_ = true;
    if (splits.front().finished) return Status::OK();
    ARROW_RETURN_NOT_OK(arrow::compute::Initialize());
    return query_(context_).Value(&cursor_);
  }

  Result<std::optional<SplitBatch>> Read(Duration timeout) override {
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    context_.timeout = timeout;
    while (!drained()) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, cursor_->Next());
      if (rows || !context_.skipped.rejected.empty() || context_.skipped.nulled_fields > 0) {
        SplitBatch batch{.split_id = kSplitId, .decoded = std::exchange(context_.skipped, {})};
        batch.decoded.rows = rows ? rows : MakeBatch(0, {});
        return batch;
      }
      if (std::chrono::steady_clock::now() >= deadline) break;
    }
    return std::nullopt;
  }

  std::vector<SplitProgress> Progress() override {
    if (!has_split_) return {};
    return {{.split = {.id = kSplitId, .finished = drained()},
             .place = Count(context_.rows_read, "row") + " read",
             .backlog = drained() ? std::optional<int64_t>(0) : std::nullopt,
             .drained = drained()}};
  }

  bool drained() const override { return !cursor_ || cursor_->done(); }
  std::string trouble() const override { return context_.trouble; }

 private:
  BoundedQuery query_;
  CursorContext context_;
  bool has_split_ = false;
  std::unique_ptr<Cursor> cursor_;
};

class QuerySource : public Source {
 public:
  QuerySource(BoundedQuery query, std::string identity)
      : query_(std::move(query)), identity_(std::move(identity)) {}

  SourceTraits traits() const override {
    // A record that its own source does not skip has failed the query already.
    return {.identity = identity_, .bounded = true, .resumable = false, .skips_bad_records = true};
  }

  Result<std::unique_ptr<SplitEnumerator>> MakeEnumerator(
      const ReadContext& /*context*/) const override {
    return std::make_unique<QueryEnumerator>();
  }

  Result<std::unique_ptr<SourceReader>> MakeReader(const ReadContext& context) const override {
    return std::make_unique<QueryReader>(query_, context);
  }

 private:
  BoundedQuery query_;
  std::string identity_;
};

}  // namespace

BoundedQuery ReadSource(std::shared_ptr<const Source> source) {
  return [source = std::move(source)](CursorContext& context) -> Result<std::unique_ptr<Cursor>> {
    return std::make_unique<SourceCursor>(source, context);
  };
}

std::shared_ptr<const Source> MakeQuerySource(BoundedQuery query, std::vector<std::string> inputs) {
  std::ranges::sort(inputs);
  inputs.erase(std::ranges::unique(inputs).begin(), inputs.end());
  return std::make_shared<QuerySource>(std::move(query),
                                       fmt::format("query({})", fmt::join(inputs, ", ")));
}

}  // namespace inlet
