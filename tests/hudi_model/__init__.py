"""Random histories of a Hudi table, compared with a model. See docs/internals/reliability.md."""
