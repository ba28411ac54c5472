"""The steps of a Hudi table's commit that INLET_CRASH_AT can name."""

START = ("lease.acquired", "start.saved", "start.published", "start.recovered")
EVERY_COMMIT = (
    "commit.flushed",
    "commit.saved",
    "hudi.requested",
    "hudi.inflight",
    "hudi.markers",
    "hudi.move",
    "hudi.completed",
    "hudi.published",
    "commit.sink-published",
    "commit.marked",
    "commit.done",
)
FIRST_COMMIT = ("hudi.created", "hudi.claimed", "hudi.partition")
COMPACTION = ("hudi.compaction-requested", "hudi.compacted")
CLEANING = ("hudi.clean-requested", "hudi.clean-file", "hudi.clean-completed")
ARCHIVING = ("hudi.archive-written", "hudi.archive-file")
TAKEOVER = (
    "hudi.rollback-requested",
    "hudi.rollback-file",
    "hudi.rollback-completed",
    "hudi.metadata-table",
)

ALL = START + FIRST_COMMIT + EVERY_COMMIT + COMPACTION + CLEANING + ARCHIVING + TAKEOVER
