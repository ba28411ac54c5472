"""Headless Chromium, driven over its DevTools protocol."""

import base64
import json
import os
import shutil
import subprocess
from itertools import count
from pathlib import Path
from typing import Any

import websocket

from harness.waiting import eventually

_FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --no-proxy-server --hide-scrollbars
    --remote-debugging-port=0"""


class Browser:
    def __init__(self, directory: Path) -> None:
        program = os.environ.get("CHROMIUM") or shutil.which("chromium")
        assert program, "install chromium, or name the program in CHROMIUM"
        command = [program, *_FLAGS.split(), f"--user-data-dir={directory}"]
        command.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        command += ["--no-sandbox"] if os.geteuid() == 0 else []
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        address = directory / "DevToolsActivePort"
        eventually(lambda: address.exists() and len(address.read_text().split()) == 2)
        port, path = address.read_text().split()
        self._socket = websocket.create_connection(
            f"ws://127.0.0.1:{port}{path}", timeout=60, suppress_origin=True, http_no_proxy=["*"]
        )
        self._ids = count(1)
        self._session: dict[str, str] = {}
        self._events: list[dict[str, Any]] = []
        self._target: dict[str, str] = {}

    def open(self, url: str) -> None:
        """In a new tab, since the last page would go on asking a job that has ended."""
        self._session = {}
        if self._target:
            self._call("Target.closeTarget", **self._target)
        self._target = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", flatten=True, **self._target)
        for domain in ("Runtime", "Log", "Network"):
            self._call(f"{domain}.enable")
        self._events.clear()
        self._call("Page.navigate", url=url)

    def emulate(self, *, width: int, scheme: str) -> None:
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self._call("Emulation.setDeviceMetricsOverride", **size)
        preference = {"name": "prefers-color-scheme", "value": scheme}
        self._call("Emulation.setEmulatedMedia", features=[preference])

    def evaluate(self, expression: str) -> Any:
        answer = self._call("Runtime.evaluate", expression=expression, returnByValue=True)
        return answer["result"].get("value")

    def text(self, selector: str) -> str:
        """As the user sees it; empty if there is no such element."""
        return self.evaluate(f"document.querySelector({json.dumps(selector)})?.innerText") or ""

    def screenshot(self, path: Path) -> None:
        page = self._call("Page.getLayoutMetrics")["cssContentSize"] | {"scale": 1}
        picture = self._call("Page.captureScreenshot", clip=page, captureBeyondViewport=True)
        path.write_bytes(base64.b64decode(picture["data"]))

    def errors(self) -> list[Any]:
        """Exceptions, refused content and failed requests since `open`."""
        return self._parameters("Runtime.exceptionThrown", "Log.entryAdded")

    def requests(self) -> list[str]:
        return [sent["request"]["url"] for sent in self._parameters("Network.requestWillBeSent")]

    def close(self) -> None:
        self._socket.close()
        self._process.terminate()
        self._process.wait()

    def _parameters(self, *methods: str) -> list[Any]:
        self.evaluate("0")  # Takes in the events so far.
        ours = [event for event in self._events if self._session.items() <= event.items()]
        return [event["params"] for event in ours if event.get("method") in methods]

    def _call(self, method: str, **parameters: Any) -> Any:
        request = {"id": next(self._ids), "method": method, "params": parameters}
        self._socket.send(json.dumps(request | self._session))
        while (message := json.loads(self._socket.recv())).get("id") != request["id"]:
            self._events.append(message)
        assert "error" not in message, message
        return message["result"]
