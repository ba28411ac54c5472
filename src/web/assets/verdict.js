// Is the data in the table, and if not, why: the first answer that applies.
import { ago, count, duration, lag, sum, totalLag } from "./text.js";

const sentence = (text) => text && `${text[0].toUpperCase()}${text.slice(1)}.`;

export function verdict(job, now) {
  const say = (tone, headline, ...details) => ({ tone, headline, details: details.filter(Boolean) });
  if (job.state === "failed") return say("bad", "The job has failed", job.problem);
  if (job.problem) return say("bad", "The job is waiting out a fault", job.problem);

  const published = sum(job.sinks.map((sink) => sink.rows));
  const waiting = job.sinks.flatMap((sink) => sink.waiting).sort((a, b) => a.since - b.since);
  const waitingRows = sum(waiting.map((partition) => partition.rows));
  const inFlight = sum(job.sinks.map((sink) => sink.rows_in_flight));
  const late = sum(job.operators.map((operator) => operator.late_rows));
  const behind = job.sources
    .filter(totalLag)
    .map((source) => `${source.table} has ${lag(totalLag(source), source.lag_unit)} left to read.`);
  const facts = [
    job.last_commit_time && `Last checkpoint ${ago(job.last_commit_time, now)}.`,
    inFlight && `${count(inFlight, "row")} will go with the next one` +
      ` (every ${duration(job.checkpoint_interval_millis)}).`,
    ...behind,
    job.skipped_records && `${count(job.skipped_records, "bad record")} skipped.`,
    late && `${count(late, "late row")} dropped.`,
    job.state !== "running" && `The job has ${job.state}.`,
  ].filter(Boolean).join(" ");

  if (waiting.length) {
    const headline = `${count(waitingRows, "row")} in ${count(waiting.length, "partition")}` +
      ` ${waitingRows === 1 ? "is" : "are"} not committed yet`;
    return say("wait", headline, sentence(`partition ${waiting[0].partition} waits: ${waiting[0].reason}`), facts);
  }
  if (job.sources.some((source) => source.splits.some((split) => split.snapshot_progress != null))) {
    return say("busy", "The snapshot is being read", facts);
  }
  const held = job.operators.find((operator) => operator.waiting);
  if (held) return say("wait", `Rows wait in ${held.name}`, sentence(held.waiting), facts);
  if (!job.rows_read && job.skipped_records) {
    return say("bad", "Every record so far was bad", job.bad_records.at(-1)?.description, facts);
  }
  if (inFlight || behind.length) {
    return job.last_commit_time
      ? say("good", "Rows are arriving in the table", facts)
      : say("busy", "Rows will be visible after the first checkpoint", facts);
  }
  if (published || job.sinks.some((sink) => sink.rows_received)) {
    return late
      ? say("wait", "Late rows are missing from the table", "A longer delay in the WATERMARK waits for such rows.", facts)
      : say("good", "Everything that was read is in the table", facts);
  }
  return job.rows_read
    ? say("wait", "Rows are read, and the query keeps none", job.operators.length ? "See which operator gives no rows." : "Check its WHERE clause.", facts)
    : say("quiet", "No row has been read", "The source holds nothing after the place where the job started.", facts);
}
