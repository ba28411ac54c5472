find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)

add_subdirectory(api)

inlet_module(runtime
  SOURCES
    coordinator.cc job_options.cc job_plan.cc job_spec.cc process.cc restart_policy.cc
    running_job.cc source_state.cc watermark.cc
    commit/checkpoint.cc commit/checkpoint_store.cc commit/committer.cc commit/job_checkpoints.cc
    commit/job_record.cc commit/lease.cc commit/stored_job_registry.cc commit/version_1.cc
    progress/claims.cc progress/feeds.cc progress/forget.cc progress/handover.cc progress/load_matching.cc
    progress/reader_plan.cc progress/sink_checks.cc progress/snapshots.cc
    progress/start_decision.cc progress/start_notes.cc progress/stored_jobs.cc
    status/commit_history.cc status/job_monitor.cc status/script_jobs.cc status/status_file.cc
    tasks/note_outbox.cc tasks/rejected_records.cc tasks/task.cc tasks/task_pool.cc
    tasks/task_source.cc bad_rows.cc
  USES runtime_api storage
  LIBRARIES OpenSSL::Crypto ZLIB::ZLIB
  TESTS
    commit/commit_test.cc running_job_test.cc sink_hooks_test.cc tasks/helpers_test.cc
    watermark_test.cc
  FUZZERS commit/checkpoint_fuzzer.cc)
target_link_libraries(checkpoint_fuzzer PRIVATE ZLIB::ZLIB)
