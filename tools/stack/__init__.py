"""Real servers as plain processes on 127.0.0.1, for users and tests alike. See docs/stack.md."""
