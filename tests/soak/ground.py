"""What a campaign runs on."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness import Inlet
from stack.stack import Stack


@contextmanager
def campaign_ground(binary: Path, kept_stack: Path | None = None) -> Iterator[tuple[Inlet, Stack]]:
    """The command, and servers of its own that do not run yet. All are gone afterwards.

    The servers of `kept_stack` are used instead, and left running.
    """
    with ExitStack() as cleanup:
        directory = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="inlet-soak-")))
        servers = Stack(kept_stack or directory / "stack", detached=False)
        for server in () if kept_stack else servers.servers.values():
            cleanup.callback(server.kill)
        inlet = Inlet(binary.absolute(), directory)
        cleanup.callback(inlet.kill_all)
        yield inlet, servers
