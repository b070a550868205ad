"""What the tests on real engines share: asking skewbench for advice on a join or a query."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

NODES = 16


@dataclass
class Advice:
    remedy: str
    sql: str
    before: dict
    after: dict
    text: str


def ask(database, *options):
    """The finding that has SQL, or else the one that says why there is none."""
    command = [os.environ["SKEWBENCH"], "predict", "--nodes", str(NODES), "--database", database]
    command += ["--strategy", "redistribute", "--json", "-", *map(str, options)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stderr
    findings = json.loads(done.stdout)["findings"]
    chosen = max(findings, key=lambda finding: ("sql" in finding, "before" in finding))
    text = " ".join(finding["text"] for finding in findings)
    return Advice(chosen.get("remedy", "none"), chosen.get("sql", ""), chosen.get("before"), chosen.get("after"), text)


def of_files(paths, left, kind, right):
    """The options for a join on the column k."""
    return ["--left", paths[left], "--left-key", "k", "--right", paths[right], "--right-key", "k", "--type", kind]


def of_query(paths, folder, sql):
    path = Path(folder) / "query.sql"
    path.write_text(sql)
    return ["--sql", path, *(f"--table={name}={paths[name]}" for name in paths if name in sql)]


def as_written(left, kind, right):
    """The same join in standard SQL."""
    tests = {"semi": "EXISTS", "anti": "NOT EXISTS"}
    if kind in tests:
        return f"SELECT * FROM {left} WHERE {tests[kind]} (SELECT 1 FROM {right} WHERE {left}.k = {right}.k)"
    if kind == "not-in":
        return f"SELECT * FROM {left} WHERE k NOT IN (SELECT k FROM {right})"
    return f"SELECT * FROM {left} {kind} JOIN {right} ON {left}.k = {right}.k"
