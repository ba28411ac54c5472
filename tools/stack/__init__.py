"""Real servers as plain processes on 127.0.0.1. See docs/internals/stack.md."""
