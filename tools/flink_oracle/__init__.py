"""Answers conformance cases with real Apache Flink."""
