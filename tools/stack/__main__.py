"""The command: python -m stack."""

import argparse
import sys
from pathlib import Path

from stack.errors import StackError
from stack.jvm import BUILD
from stack.stack import DEFAULT_SERVICES, SERVICES, Stack


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="stack", description="Runs real servers on 127.0.0.1.")
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument(
        "--dir", type=Path, default=BUILD / "stack", help="holds all state (default: build/stack)"
    )
    commands = parser.add_subparsers(dest="command", required=True)
    names = [kind.name for kind in SERVICES]
    for name, summary in (
        ("up", f"start servers (default: {', '.join(DEFAULT_SERVICES)})"),
        ("down", "stop servers (default: all), keeping their data"),
    ):
        command = commands.add_parser(name, parents=[shared], help=summary, description=summary)
        command.add_argument(
            "services", nargs="*", choices=names, metavar="SERVICE", help=", ".join(names)
        )
    commands.add_parser("kill", parents=[shared], help="end all servers at once, as a crash would")
    commands.add_parser("env", parents=[shared], help="print the addresses as NAME=value lines")
    commands.add_parser("status", parents=[shared], help="show which servers run")
    return parser.parse_args()


def _print_variables(stack: Stack) -> None:
    for name, value in stack.variables().items():
        print(f"{name}={value}")


def _print_status(stack: Stack) -> None:
    for name, server in stack.servers.items():
        if process := server.process:
            print(f"{name:16} running  port {server.port()}  pid {process.pid}  log {server.log}")
        else:
            print(f"{name:16} stopped")


def main() -> int:
    arguments = _parse_arguments()
    stack = Stack(arguments.dir)
    try:
        match arguments.command:
            case "up":
                stack.up(arguments.services or DEFAULT_SERVICES)
                _print_variables(stack)
            case "down":
                stack.down(arguments.services or None)
            case "kill":
                stack.kill()
            case "env":
                _print_variables(stack)
            case "status":
                _print_status(stack)
    except StackError as error:
        print(f"stack: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
