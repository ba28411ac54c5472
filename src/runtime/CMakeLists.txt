find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)

add_subdirectory(api)

inlet_module(runtime
  SOURCES
    attempt_spec.cc event_time.cc job_options.cc job_plan.cc job_spec.cc process.cc
    restart_policy.cc running_job.cc
    checkpoint/checkpoint.cc checkpoint/checkpoint_store.cc checkpoint/commit_protocol.cc
    checkpoint/job_checkpoints.cc checkpoint/job_record.cc checkpoint/lease.cc
    checkpoint/state_upkeep.cc checkpoint/stored_job_registry.cc checkpoint/version_1.cc
    coordinator/attempt_start.cc coordinator/coordinator.cc coordinator/job_progress.cc
    coordinator/sink_watermark.cc coordinator/source_coordinator.cc coordinator/source_state.cc
    coordinator/watermark_control.cc
    exchange/input_gate.cc exchange/output_gate.cc exchange/watermark_valve.cc
    progress/claims.cc progress/feeds.cc progress/forget.cc progress/handover.cc
    progress/load_matching.cc progress/reader_plan.cc progress/sink_checks.cc progress/snapshots.cc
    progress/start_decision.cc progress/start_notes.cc progress/state_matching.cc
    progress/stored_jobs.cc
    status/attempt_status.cc status/commit_history.cc status/job_monitor.cc
    status/operator_status.cc status/script_jobs.cc status/status_file.cc status/watermark_note.cc
    task/bad_record_policy.cc task/bad_rows.cc task/node_output.cc task/operator_runner.cc
    task/sink_runner.cc task/source_runner.cc task/split_watermarks.cc task/task.cc
    task/task_graph.cc task/task_pool.cc task/task_spec.cc task/task_state.cc
  USES runtime_api storage
  LIBRARIES OpenSSL::Crypto ZLIB::ZLIB
  TESTS
    checkpoint/commit_test.cc coordinator/sink_watermark_test.cc running_job_test.cc
    sink_abilities_test.cc task/task_test.cc task/workers_test.cc
  FUZZERS checkpoint/checkpoint_fuzzer.cc)
target_link_libraries(checkpoint_fuzzer PRIVATE ZLIB::ZLIB)
