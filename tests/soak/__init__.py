"""Numbered rows through real servers, under faults. See docs/internals/reliability.md."""
