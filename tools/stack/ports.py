"""Gives each listener of a stack a free port, and the same one every time."""

import json
import random
import socket
from pathlib import Path

from stack.files import locked, write_text

HOST = "127.0.0.1"

# Below the ephemeral range, so no outgoing connection takes the port of a stopped server.
_RANGE = range(10_000, 32_000)


def port_for(stack_directory: Path, listener: str) -> int:
    """The listener's port, chosen on first use."""
    path = stack_directory / "ports.json"
    with locked(stack_directory / "ports.lock"):
        ports: dict[str, int] = json.loads(path.read_text()) if path.exists() else {}
        while listener not in ports:
            candidate = random.SystemRandom().choice(_RANGE)
            if candidate not in ports.values() and is_free(candidate):
                ports[listener] = candidate
                write_text(path, json.dumps(ports, indent=2))
        return ports[listener]


def is_free(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except OSError:
            return False
        return True


def accepts_connections(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
