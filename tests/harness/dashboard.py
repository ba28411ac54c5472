"""Asks a job's dashboard over HTTP."""

import json
import re
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection
from typing import Any

from prometheus_client.parser import text_string_to_metric_families

from harness.command import Job


@dataclass(frozen=True)
class Answer:
    status: int
    headers: dict[str, str]
    text: str


class Dashboard:
    def __init__(self, job: Job) -> None:
        """Waits for the job, which has `--ui`, to log its address."""
        self.address = job.until(lambda: re.search(r"dashboard is at http://([^/]*)/", job.log))[1]
        self.url = f"http://{self.address}/"

    def get(
        self, path: str, method: str = "GET", headers: Mapping[str, str] | None = None
    ) -> Answer:
        with closing(HTTPConnection(self.address, timeout=30)) as connection:
            connection.request(method, path, headers=headers or {})
            response = connection.getresponse()
            return Answer(response.status, dict(response.headers), response.read().decode())

    def json(self, path: str) -> Any:
        return json.loads(self.get(path).text)

    def jobs(self) -> Any:
        return self.json("/api/jobs")["jobs"]

    def metrics(self) -> list[Any]:
        """Samples with `name`, `labels` and `value`, as Prometheus's own client parses them."""
        families = text_string_to_metric_families(self.get("/metrics").text)
        return [sample for family in families for sample in family.samples]
