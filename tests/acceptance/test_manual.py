"""Follows the manual: its records go into Kafka, its SQL runs, and gives what the page shows."""

import re

import pytest

from harness.manual import examples
from harness.paths import ROOT

PAGES = [
    "README.md",
    "CONTRIBUTING.md",
    "docs/operations.md",
    "docs/queries.md",
    "docs/streaming.md",
    "docs/guides/empty-table.md",
    "docs/guides/kafka-to-hive.md",
    "docs/guides/kafka-to-hudi.md",
    "docs/guides/mysql-to-hudi.md",
    "docs/guides/warehouse.md",
]


def status_words(status):
    """Returns the words of `inlet status`, without the job's id and the ages, which vary."""
    return re.sub(r"\([0-9a-f]{12}\)|\d+ s ago", "", status).split()


@pytest.mark.exclusive("fixed-names")
@pytest.mark.parametrize("page", PAGES)
def test_a_page_does_what_it_shows(inlet, kafka, metastore, mysql, page):
    variables = {"KAFKA_BOOTSTRAP": kafka.bootstrap, "METASTORE_URI": metastore.uri}
    variables |= {"LAKE": inlet.directory / "lake", **mysql.server.variables()}
    mysql.run("DROP DATABASE IF EXISTS bank", "DROP DATABASE IF EXISTS store")
    for database in ("shop", "lakehouse"):
        metastore.drop_database(database)
    names = set(re.findall(r"'topic' = '(\w+)'", (ROOT / page).read_text()))
    topics = [kafka.create_topic(name=name) for name in names]

    def run(script):
        env = {"HIVE_CONF_DIR": metastore.conf_dir}
        return inlet.run(script, "--catch-up", vars=variables, env=env).stdout

    jobs, output = [], None
    for language, text in examples(page):
        if language == "json":
            topics[0].produce(*text.splitlines())
        elif language == "mysql":
            mysql.run(*text.splitlines())
            for job in jobs:
                run(job)
        elif language == "sql":
            output = run(text)
            jobs += [text] if "INSERT" in text else []
        elif language == "text" and text.startswith("+"):
            assert output == text
        elif language == "text" and text.startswith("Job "):
            assert status_words(inlet.command("status").stdout) == status_words(text)
    assert jobs or output
    for topic in topics:
        topic.delete()


def test_links_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)# ]*)#?([^) ]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
