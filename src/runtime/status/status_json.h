// The JSON of the status and the history. docs/monitoring.md promises these names.
#pragma once

#include "base/json_codec.h"
#include "inlet/commit_record.h"
#include "inlet/job_status.h"

namespace inlet {

NLOHMANN_JSON_SERIALIZE_ENUM(JobState, {{JobState::kStopped, "stopped"},
                                        {JobState::kRunning, "running"},
                                        {JobState::kRestarting, "restarting"},
                                        {JobState::kFinished, "finished"},
                                        {JobState::kFailed, "failed"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(WaitingPartition, partition, rows, reason, since)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SinkStatus, table, rows, files, partition_commits,
                                                late_rows, waiting, rows_received, rows_in_flight,
                                                writing, pending_compactions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SplitStatus, id, position, lag, watermark, idle,
                                                finished, holds_watermark, snapshot_progress)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SourceStatus, table, lag_unit, splits, split_kind,
                                                rows_read, feeds, unread_files, feeds_directly)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(OperatorStatus, name, from_sources, from_operators,
                                                feeds, rows_in, rows_out, rows_in_per_second,
                                                late_rows, keeps_state, state_bytes, watermark,
                                                awaited_watermark, waiting)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(BadRecord, time, table, description, skipped)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(JobStatus, id, name, state, problem, rows_read,
                                                skipped_records, nulled_fields, restarts, watermark,
                                                watermark_note, checkpoint, last_commit_time,
                                                updated_time, sources, sinks, started_time,
                                                checkpoint_interval_millis, last_commit_millis,
                                                watermark_delay_millis, bad_records, flink_job_id,
                                                operators)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CommittedFile, path, rows, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CommittedPartition, partition, rows, late)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TimelineEvent, instant, action, files)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SinkCommit, table, rows, file_count, bytes, files,
                                                partitions, timeline)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CommittedPosition, table, split, position)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CommitRecord, job_id, job_name, checkpoint, time,
                                                flush_millis, commit_millis, watermark, positions,
                                                sinks)

}  // namespace inlet
