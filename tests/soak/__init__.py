"""Numbered rows through real servers, under faults. docs/reliability.md gives the method."""
