#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/exchange/input_gate.h"
#include "runtime/task/bad_record_policy.h"
#include "runtime/task/event_outbox.h"
#include "runtime/task/node_output.h"
#include "runtime/task/node_runner.h"
#include "runtime/task/split_watermarks.h"

namespace inlet {

/// A source runner reads one task's share of one source. Reading may wait, so the task calls Read
/// when no node has other work. Step sends what follows the rows: events, barriers and the end.
class SourceRunner : public NodeRunner {
 public:
  /// The spec and the node must outlive the runner.
  SourceRunner(const TaskSpec& spec, const SourceNode& node, int task, NodeOutput output,
               BadRecordPolicy bad_records);

  /// Gives a source with workers the gates of its events, which must outlive the runner.
  void ConnectWorkers(InputGate& input, OutputGate& output);
  Status Assign(const AssignSplits& assignment);

  /// Returns whether Read may be called now.
  bool can_read() const {
    return has_input() && !is_in_barrier() && output_.is_available() &&
           !watermarks_.are_all_paused();
  }
  /// Sends the next rows on. Returns false if none came within about `timeout`.
  Result<bool> Read(Duration timeout);

  void Control(const WatermarkControl& control);
  /// Returns how often a split has been paused.
  size_t pause_count() const { return pause_count_; }
  /// Sends the final watermark.
  void Drain();

  Result<bool> Step() override;
  std::optional<Duration> time_to_wake() const override;
  void Report(TaskReport& report) override;
  void EndBarrier() override;

  bool has_ended() const { return has_ended_; }
  /// Returns whether it was given splits, and has read all that this run will of them.
  bool is_drained() const { return has_splits_ && !has_input(); }

 private:
  bool has_input() const;
  bool is_at_end() const;
  Status OpenReader();
  Status SendRows(SplitBatch& batch);
  /// Makes some rows of the last split into what the edges take, and notes their `times_`.
  Result<BatchPtr> Prepare(const BatchPtr& rows);
  /// Sends prepared rows, and moves their split's watermark past them.
  Status SendPrepared(const BatchPtr& rows, size_t table, const RowKind* kinds,
                      const NodeOutput::RejectRow& reject);
  /// Sends the watermark if it has changed, and if its interval has passed or it is `urgent`.
  void SendWatermark(bool urgent = false);
  void UpdatePauses();
  void TakeEvents();
  Status OnEvent(int sender, const WorkerEvent& event);
  void End();

  const SourceNode& node_;
  const ReadContext context_;
  NodeOutput output_;
  BadRecordPolicy bad_records_;
  SplitWatermarks watermarks_;
  /// Only operators take watermarks from their edges.
  bool sends_watermarks_;
  const Clock& clock_;
  const Duration watermark_interval_;
  Clock::TimePoint next_watermark_;
  BatchPtr times_;
  size_t pause_count_ = 0;

  /// A task without a split makes no reader, and a scan makes none until its turn has come.
  std::unique_ptr<SourceReader> reader_;
  std::vector<Split> unopened_splits_;
  bool has_splits_ = false;
  bool has_all_splits_ = false;
  std::string last_split_;
  int64_t unreported_rows_ = 0;
  /// A scan that has ended frees its reader, and keeps the last positions.
  std::vector<SplitProgress> final_progress_;

  InputGate* event_input_ = nullptr;
  std::optional<EventOutbox> event_outbox_;
  bool has_sent_barrier_ = false;
  bool has_ended_ = false;
};

}  // namespace inlet
