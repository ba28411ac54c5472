"""Random histories of a Hudi table, compared with a model. docs/reliability.md gives the method."""
