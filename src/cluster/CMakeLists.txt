inlet_module(cluster
  SOURCES
    submit/child_process.cc submit/flink_command.cc submit/runtime_files.cc submit/submission.cc
    worker/coordinator_worker.cc worker/flink_link.cc worker/message_frames.cc worker/task_worker.cc
  USES runtime sql
  TESTS cluster_test.cc)
