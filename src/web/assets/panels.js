// Each panel gives its section's content from {job, samples, commits, now}; nothing hides it.
import { barChart, lane, lineChart } from "./charts.js";
import { graph } from "./graph.js";
import { ago, bytes, clock, count, duration, el, lag, muted, number, sum, table, tag, totalLag } from "./text.js";

const MOST_ROWS = 200;
const heading = (text) => el("h2", {}, text);
const note = (text) => el("p", { class: "muted" }, text);
const more = (rows) => rows.length > MOST_ROWS && note(`And ${number(rows.length - MOST_ROWS)} more.`);

/** Each commit's part for one table, with its time. */
const commitsOf = (commits, sink) =>
  commits.flatMap(({ time, sinks }) =>
    sinks.filter((part) => part.table === sink.table).map((part) => ({ ...part, time })));

/** A counter's growth in a second, over the five samples up to `index`. */
function rateAt(samples, index, counter) {
  const [from, to] = [samples[Math.max(index - 5, 0)], samples[index]];
  return index > 0 ? (Math.max(counter(to) - counter(from), 0) * 1000) / (to.time - from.time) : null;
}

const perSecond = (rate) => `${rate > 0 && rate < 10 ? `${rate.toFixed(1)} rows` : count(rate, "row")}/s`;

function operatorGraph(job, rate) {
  const first = job.sources.length;
  const feeders = (sink) => [
    ...job.sources.flatMap((source, index) => (source.feeds_directly.includes(sink) ? [index] : [])),
    ...job.operators.flatMap((operator, index) => (operator.feeds.includes(sink) ? [first + index] : [])),
  ];
  return el("div", { class: "scroll" }, graph([
    ...job.sources.map((source, index) => ({
      title: source.table, inputs: [], tone: "quiet",
      lines: [perSecond(rate((sample) => sample.rows_read[index] ?? 0)), `lag ${lag(totalLag(source), source.lag_unit)}`],
    })),
    ...job.operators.map((operator, index) => ({
      title: `${index + 1}. ${operator.name}`, tone: operator.waiting ? "wait" : "busy",
      inputs: [...operator.from_sources, ...operator.from_operators.map((from) => first + from)],
      lines: [`${perSecond(operator.rows_in_per_second)} in`, operator.keeps_state && `${bytes(operator.state_bytes)} of state`],
    })),
    ...job.sinks.map((sink, index) => ({
      title: sink.table, inputs: feeders(index), tone: "quiet", isLast: true,
      lines: [perSecond(rate((sample) => sample.rows_received[index] ?? 0)), `${count(sink.rows_received, "row")} received`],
    })),
  ]));
}

function operators({ job }) {
  return job.operators.length && [
    heading("Operators"),
    table(["Operator", "Rows in", "Rows out", "Late, dropped", "State", "Waits"], job.operators.map((operator, index) => [
      `${index + 1}. ${operator.name}`, number(operator.rows_in), number(operator.rows_out),
      operator.late_rows ? tag("late", count(operator.late_rows, "late row")) : muted("none"),
      operator.keeps_state && bytes(operator.state_bytes), el("span", { class: "prose" }, operator.waiting),
    ])),
  ];
}

function pipeline({ job, samples }) {
  const rate = (counter) =>
    (job.state === "running" && rateAt(samples, samples.length - 1, counter)) || 0;
  if (job.operators.length) return [heading("Pipeline"), operatorGraph(job, rate)];
  const sinkNode = (index) => {
    const sink = job.sinks[index];
    const received = rate((sample) => sample.rows_received[index] ?? 0);
    return [
      el("div", { class: `edge ${received ? "busy" : "quiet"}` }, perSecond(received)),
      el("div", { class: "node" },
        el("strong", {}, sink.table),
        muted(sink.files ? `${count(sink.rows, "row")} in ${count(sink.files, "file")}`
                         : `${count(sink.rows_received, "row")} received`,
          sink.partition_commits && ` · ${count(sink.partition_commits, "partition commit")}`,
          sink.late_rows && ` · ${count(sink.late_rows, "late row")}`)),
    ];
  };
  return [heading("Pipeline"), job.sources.map((source, index) =>
    el("div", { class: "flow" },
      el("div", { class: "node" },
        el("strong", {}, source.table),
        muted(source.splits.length === 1 ? `${source.split_kind} ${source.splits[0].id}`
                                         : count(source.splits.length, source.split_kind),
          ` · ${perSecond(rate((sample) => sample.rows_read[index] ?? 0))}`,
          ` · lag ${lag(totalLag(source), source.lag_unit)}`),
        source.splits.filter((split) => split.snapshot_progress != null).map((split) =>
          [el("progress", { value: split.snapshot_progress }), muted(split.position)])),
      el("div", { class: "branches" }, source.feeds.map(sinkNode))))];
}

function charts({ job, samples }) {
  // Records and bytes do not add up, so the chart is of the first source's unit.
  const unit = job.sources[0]?.lag_unit;
  const lagOf = (sample) => {
    const known = sample.lag.filter((value, i) => value != null && job.sources[i]?.lag_unit === unit);
    return known.length ? sum(known) : null;
  };
  const over = (value) => samples.map((sample, index) => [sample.time, value(sample, index)]);
  return [
    lineChart("Throughput", over((_, index) => rateAt(samples, index, (s) => sum(s.rows_read))),
      perSecond, "Measuring…"),
    lineChart("Lag", over(lagOf), (value) => lag(value, unit), "Not known yet."),
    lineChart("Watermark delay", over((sample) => sample.watermark_delay_millis), duration,
      job.watermark ? "Measuring…" : "There is no watermark."),
  ];
}

/** By name: each partition that is written, waits, or was committed lately. */
function partitionsOf(sink, commits, now) {
  const all = new Map();
  const entry = (name) =>
    all.get(name) ?? all.set(name, { name, rows: 0, late: 0, marks: [] }).get(name);
  for (const { time, files, partitions } of commitsOf(commits, sink)) {
    for (const { path } of files) {
      if (path.includes("/")) entry(path.slice(0, path.lastIndexOf("/"))).written ??= time;
    }
    for (const { partition, rows, late } of partitions) {
      const one = entry(partition);
      if (one.written < time) one.marks.push({ from: one.written, to: time, tone: "wait" });
      one.marks.push({ from: time, tone: late ? "late" : "good" });
      Object.assign(one, { committed: time, written: null, rows: one.rows + rows, late: one.late + late * rows });
    }
  }
  for (const waiting of sink.waiting) {
    const one = Object.assign(entry(waiting.partition), { waiting });
    one.rows += waiting.rows;
    one.marks.push({ from: waiting.since, to: now, tone: "wait" });
  }
  for (const name of sink.writing) {
    Object.assign(entry(name), { writing: true }).marks.push({ from: now, tone: "busy" });
  }
  const isOpen = (one) => Boolean(one.waiting || one.writing);
  return [...all.values()]
    .filter((one) => one.marks.length)
    .sort((a, b) => isOpen(b) - isOpen(a) || b.name.localeCompare(a.name, "en", { numeric: true }));
}

function partitions({ job, commits, now }) {
  const start = Math.min(commits[0]?.time ?? now, job.started_time);
  const tables = job.sinks.flatMap((sink) => {
    const all = partitionsOf(sink, commits, now);
    const rows = all.slice(0, MOST_ROWS).map((one) => [
      el("code", {}, one.name),
      [one.writing && tag("busy", "writing"), one.waiting && tag("wait", "waiting"),
       one.committed && tag("good", "committed"), one.late && tag("late", count(one.late, "late row"))],
      one.rows && count(one.rows, "row"),
      lane(one.marks, start, now),
      // The rest of a reason is the same for all, and stands at the top of the page.
      el("span", { class: one.waiting ? "prose" : "prose muted", title: one.waiting?.reason },
        one.waiting?.reason.split("; ")[0] ?? (one.committed && `committed ${ago(one.committed, now)}`)),
    ]);
    const headings = ["Partition", "State", "Rows", `${clock(start)} to now`, "Why"];
    return all.length ? [el("h3", {}, sink.table), table(headings, rows), more(all)] : [];
  });
  return tables.length && [heading("Table partitions"), tables];
}

const ACTION_TONES = { "compaction-requested": "wait", compaction: "good", clean: "quiet" };

function hudi({ job, commits, now }) {
  const tables = job.sinks.flatMap((sink) => {
    const events = commitsOf(commits, sink).flatMap(({ time, timeline }) =>
      timeline.map((event) => ({ ...event, time })));
    const rows = [...new Set(events.map((event) => event.action))].map((action) => {
      const some = events.filter((event) => event.action === action);
      const [tone, last] = [ACTION_TONES[action] ?? "busy", some.at(-1)];
      return [
        tag(tone, action), number(some.length),
        lane(some.map(({ time }) => ({ from: time, tone })), events[0].time, now),
        el("code", {}, last.instant), count(last.files, "file"), ago(last.time, now),
      ];
    });
    return events.length ? [
      el("h3", {}, `${sink.table} `,
        sink.pending_compactions && tag("wait", `${count(sink.pending_compactions, "compaction")} pending`)),
      table(["Action", "Count", `${clock(events[0].time)} to now`, "Latest instant", "Files", "When"], rows),
    ] : [];
  });
  return tables.length && [heading("Hudi timeline"), tables];
}

function splits({ job }) {
  const state = (split) =>
    split.holds_watermark ? tag("wait holder", "holds the watermark")
      : split.finished ? tag("good", "finished") : split.idle ? tag("quiet", "idle") : tag("busy", "active");
  return [heading("Sources"), job.sources.map((source) => {
    const sorted = source.splits.toSorted((a, b) => b.holds_watermark - a.holds_watermark || a.finished - b.finished);
    return [
      el("h3", {}, source.table),
      table(["Split", "State", "Position", "Lag", "Watermark"], sorted.slice(0, MOST_ROWS).map((split) => [
        el("code", {}, split.id), state(split),
        el("span", { class: split.position.length > 30 ? "prose" : null }, split.position),
        lag(split.lag, source.lag_unit), split.watermark?.replace(/\.\d+/, "") ?? muted("none"),
      ])),
      more(sorted),
    ];
  }), job.watermark && note(`The watermark is ${job.watermark}; ${job.watermark_note}.`)];
}

function checkpoints({ commits }) {
  if (!commits.length) return [heading("Checkpoints"), note("None yet.")];
  const took = (commit) => commit.flush_millis + commit.commit_millis;
  const total = (commit, field) => sum(commit.sinks.map((sink) => sink[field]));
  return [
    heading("Checkpoints"),
    barChart("How long each checkpoint took", commits.slice(-60).map((commit) =>
      ({ value: took(commit), title: `${commit.checkpoint}: ${duration(took(commit))}` })), Math.min(Math.max(commits.length, 16), 60)),
    table(["Number", "Time", "Took", "Rows", "Files", "Size"], commits.slice(-6).reverse().map((commit) => [
      number(commit.checkpoint), clock(commit.time), duration(took(commit)),
      number(total(commit, "rows")), number(total(commit, "file_count")), bytes(total(commit, "bytes")),
    ])),
  ];
}

function files({ commits }) {
  const sizes = commits
    .flatMap((commit) => commit.sinks.flatMap((sink) => sink.files.map((file) => file.bytes)))
    .sort((a, b) => a - b);
  if (!sizes.length) return [heading("File sizes"), note("No file yet.")];
  const limits = [2 ** 14, 2 ** 17, 2 ** 20, 2 ** 23, 2 ** 26, Infinity];
  const bars = limits.map((limit, index) => ({
    value: sizes.filter((size) => size < limit && size >= (limits[index - 1] ?? 0)).length,
    title: limit === Infinity ? "larger" : `< ${bytes(limit)}`,
  }));
  return [
    heading("File sizes"),
    barChart("Files by size", bars),
    el("div", { class: "buckets" }, bars.map(({ title, value }) => el("span", {}, title, el("br", {}), number(value)))),
    note(`The median of ${count(sizes.length, "recent file")} is ${bytes(sizes[sizes.length >> 1])}.`),
  ];
}

function badRecords({ job, now }) {
  if (!job.bad_records.length) return [heading("Bad records"), note("None in this run.")];
  return [
    heading(`Bad records: ${number(job.skipped_records)} skipped, ${count(job.nulled_fields, "field")} made NULL or altered`),
    el("ul", { class: "scroll" }, job.bad_records.toReversed().map((record) =>
      el("li", {},
        record.skipped ? tag("bad", "skipped") : tag("wait", "made NULL"),
        muted(`${record.table}, ${ago(record.time, now)}`),
        el("code", {}, record.description)))),
  ];
}

export const panels = { pipeline, operators, charts, partitions, hudi, splits, checkpoints, files, "bad-records": badRecords };
