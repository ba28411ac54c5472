# Prometheus rules for Inlet. Fit the times to your checkpoint interval and your partitions.
groups:
  - name: inlet
    rules:
      - alert: InletDown
        expr: up{job="inlet"} == 0
        for: 2m
        annotations:
          summary: "{{ $labels.instance }} does not answer. `inlet status` shows how its job ended."
      - alert: InletFault
        expr: inlet_job_problem == 1
        for: 10m
        annotations:
          summary: "{{ $labels.job_name }} is waiting out a fault. /readyz names it."
      - alert: InletStuck
        expr: time() - inlet_job_updated_timestamp_seconds > 600 and ignoring(state) inlet_job_state{state="running"} == 1
        annotations:
          summary: "{{ $labels.job_name }} has been in one commit for ten minutes."
      - alert: InletFallingBehind
        expr: sum without(split) (delta(inlet_split_lag_records[15m])) > 0 and sum without(split) (inlet_split_lag_records) > 1e6
        for: 15m
        annotations:
          summary: "The lag of {{ $labels.table }} keeps growing."
      - alert: InletPartitionWaiting
        expr: time() - inlet_sink_waiting_since_timestamp_seconds > 2 * 3600
        annotations:
          summary: "Rows of {{ $labels.table }} have waited two hours. The dashboard says for what."
      - alert: InletBadRecords
        expr: increase(inlet_job_skipped_records_total[10m]) > 0
        annotations:
          summary: "{{ $labels.job_name }} skips records. The dashboard has examples."
      - alert: InletLateRows
        expr: increase(inlet_operator_late_rows_total[10m]) > 0
        annotations:
          summary: "{{ $labels.name }} in {{ $labels.job_name }} drops rows that come after the watermark."
      - alert: InletCompactionBehind
        expr: inlet_sink_pending_compactions > 2
        for: 30m
        annotations:
          summary: "Compaction of {{ $labels.table }} does not keep up."
