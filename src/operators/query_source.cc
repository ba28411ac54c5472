// Both ends of a bounded query: the sources that it reads, and the source that it is.
#include <arrow/api.h>
#include <arrow/compute/initialize.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <utility>

#include "base/text.h"
#include "operators/cursor.h"
#include "runtime/api/abilities/commit_listening.h"
#include "runtime/api/abilities/schema_evolution.h"
#include "runtime/api/abilities/status_report.h"
#include "runtime/api/dead_letters.h"
#include "runtime/commit/split_json.h"
#include "types/rows.h"

namespace inlet {
namespace {

constexpr const char* kSplitId = "query";

class SourceCursor : public Cursor {
 public:
  SourceCursor(std::shared_ptr<const Source> source, const QueryInput& input, bool prunes,
               CursorContext& context)
      : source_(std::move(source)),
        prunes_(prunes),
        context_(context),
        input_(context.inputs[input]) {}

  // A LIMIT ends a scan before its reader is drained.
  ~SourceCursor() override { Close(); }

  Result<BatchPtr> Next() override {
    if (!reader_) {
      ARROW_RETURN_NOT_OK(Open());
    }
    ARROW_ASSIGN_OR_RAISE(std::optional<SplitBatch> batch, reader_->Read(context_.timeout));
    if (const std::optional<SourceStop> stop = StopOf(reader_.get())) return stop->reason;
    context_.last_error = StatusReportOf(reader_).last_error;
    done_ = !batch && reader_->drained();
    if (done_) Close();
    if (!batch) return nullptr;
    ARROW_RETURN_NOT_OK(PassOnSkipped(batch->decoded));
    const BatchPtr& rows = batch->decoded.rows;
    if (!rows || rows->num_rows() == 0) return nullptr;
    context_.rows_read += rows->num_rows();
    return rows;
  }

  bool done() const override { return done_; }
  Result<std::optional<RejectedRecord>> Trace(int64_t row) override { return reader_->Trace(row); }

 private:
  Status Open() {
    std::optional<std::vector<Split>> pruned;
    std::optional<std::vector<Split>>& splits = prunes_ ? pruned : input_.splits;
    if (!splits) {
      ARROW_ASSIGN_OR_RAISE(const auto enumerator, source_->MakeEnumerator(context_.read));
      ARROW_ASSIGN_OR_RAISE(splits, enumerator->Discover({}, /*from_start=*/true));
    }
    ARROW_ASSIGN_OR_RAISE(auto reader, source_->MakeReader(context_.read));
    ARROW_RETURN_NOT_OK(reader->AddSplits(*splits));
    reader_ = std::move(reader);
    return Status::OK();
  }

  void Close() {
    if (!reader_) return;
    for (SplitProgress& progress : reader_->Progress()) {
      SplitProgress& reached = input_.reached[progress.split.id];
      if (!reached.drained) reached = std::move(progress);
    }
    reader_.reset();
  }

  Status PassOnSkipped(DecodedBatch& decoded) {
    DecodedBatch& skipped = context_.skipped;
    if (!decoded.rejected.empty()) {
      const SourceTraits traits = source_->traits();
      if (!traits.skips_bad_records && !context_.read.keeps_records) {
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
  bool prunes_;
  CursorContext& context_;
  InputProgress& input_;
  std::unique_ptr<SourceReader> reader_;
  bool done_ = false;
};

// A finished query's position lists the splits of each input, in the order of the inputs.
class QueryEnumerator : public SplitEnumerator, public SupportsCommitListening {
 public:
  explicit QueryEnumerator(std::vector<std::unique_ptr<SplitEnumerator>> inputs)
      : inputs_(std::move(inputs)) {}

  Result<std::vector<Split>> Discover(const std::vector<Split>& known,
                                      bool /*from_start*/) override {
    if (!known.empty()) return std::vector<Split>{};
    return std::vector<Split>{{.id = kSplitId}};
  }

  void OnCommitted(const std::vector<Split>& splits) override {
    for (const Split& split : splits) {
      const auto reached = FromJsonText<std::vector<std::vector<Split>>>(split.position.dump());
      if (!reached.ok() || reached->size() != inputs_.size()) continue;
      for (size_t i = 0; i < inputs_.size(); ++i) NotifyCommitted(*inputs_[i], (*reached)[i]);
    }
  }

 private:
  std::vector<std::unique_ptr<SplitEnumerator>> inputs_;
};

class QueryReader : public SourceReader, public SupportsStatusReport {
 public:
  QueryReader(BoundedQuery query, std::vector<QueryInput> inputs, const ReadContext& context)
      : query_(std::move(query)),
        inputs_(std::move(inputs)),
        context_{.read = {.local_task_count = context.local_task_count,
                          .source_count = context.source_count,
                          .batch_rows = context.batch_rows,
                          .memory = context.memory,
                          .keeps_records = context.keeps_records}} {}

  Status AddSplits(const std::vector<Split>& splits) override {
    if (splits.empty()) return Status::OK();
    split_ = splits.front();
    if (split_->finished) return Status::OK();
    ARROW_RETURN_NOT_OK(arrow::compute::Initialize());
    ARROW_ASSIGN_OR_RAISE(cursor_, query_(context_));
    FinishIfDone();
    return Status::OK();
  }

  Result<std::optional<SplitBatch>> Read(Duration timeout) override {
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    context_.timeout = timeout;
    while (!drained()) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, cursor_->Next());
      FinishIfDone();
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
    if (!split_) return {};
    return {{.split = *split_,
             .position_text = Count(context_.rows_read, "row") + " read",
             .backlog = drained() ? std::optional<int64_t>(0) : std::nullopt,
             .drained = drained()}};
  }

  bool drained() const override { return !cursor_; }
  StatusReport ReportStatus() const override { return {.last_error = context_.last_error}; }

 private:
  void FinishIfDone() {
    if (!cursor_->done()) return;
    cursor_.reset();
    split_->finished = true;
    split_->position = Json::array();
    for (const QueryInput& input : inputs_) {
      Json& splits = split_->position.emplace_back(Json::array());
      for (const auto& [id, progress] : context_.inputs[input].reached) {
        splits.push_back(progress.split);
      }
    }
  }

  BoundedQuery query_;
  std::vector<QueryInput> inputs_;
  CursorContext context_;
  std::optional<Split> split_;
  std::unique_ptr<Cursor> cursor_;
};

class QuerySource : public Source {
 public:
  QuerySource(BoundedQuery query, std::vector<QueryInput> inputs, std::string identity)
      : query_(std::move(query)), inputs_(std::move(inputs)), identity_(std::move(identity)) {}

  SourceTraits traits() const override {
    // A record that its own source does not skip has failed the query already.
    return {.identity = identity_, .bounded = true, .resumable = false, .skips_bad_records = true};
  }

  Result<std::unique_ptr<SplitEnumerator>> MakeEnumerator(
      const ReadContext& context) const override {
    std::vector<std::unique_ptr<SplitEnumerator>> enumerators;
    for (const QueryInput& input : inputs_) {
      ARROW_ASSIGN_OR_RAISE(enumerators.emplace_back(), input->MakeEnumerator(context));
    }
    return std::make_unique<QueryEnumerator>(std::move(enumerators));
  }

  Result<std::unique_ptr<SourceReader>> MakeReader(const ReadContext& context) const override {
    return std::make_unique<QueryReader>(query_, inputs_, context);
  }

 private:
  BoundedQuery query_;
  std::vector<QueryInput> inputs_;
  std::string identity_;
};

}  // namespace

BoundedQuery ReadSource(std::shared_ptr<const Source> scan, QueryInput input, bool prunes) {
  return [scan = std::move(scan), input = std::move(input),
          prunes](CursorContext& context) -> Result<std::unique_ptr<Cursor>> {
    return std::make_unique<SourceCursor>(scan, input, prunes, context);
  };
}

std::shared_ptr<const Source> MakeQuerySource(BoundedQuery query, std::vector<QueryInput> inputs) {
  std::vector<QueryInput> distinct;
  std::set<std::string> identities;
  for (QueryInput& input : inputs) {
    identities.insert(input->traits().identity);
    if (std::ranges::count(distinct, input) == 0) distinct.push_back(std::move(input));
  }
  return std::make_shared<QuerySource>(std::move(query), std::move(distinct),
                                       fmt::format("query({})", fmt::join(identities, ", ")));
}

}  // namespace inlet
