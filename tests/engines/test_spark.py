"""Runs each remedy for Spark, and the joins that need none, in one local session.

A shuffle has a partition for each node, and a table a file for each. All that is asserted comes
from the event log, and none of it is a time.
"""

import json
import sys
import tempfile
import unittest
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from advice import NODES, as_written, ask, of_files, of_query
from pyspark.sql import SparkSession, functions

BROADCAST = "spark.sql.autoBroadcastJoinThreshold"
DEFAULTS = {}
SCALED = {  # a 256th of the defaults, as if the tables were 256 times as large
    BROADCAST: "40KB",
    "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "1MB",
    "spark.sql.adaptive.advisoryPartitionSizeInBytes": "256KB",
}

AMOUNT = "pmod(xxhash64(id), 1000000) AS amount"
SPREAD = "pmod(xxhash64(id, 1), 100000)"
TEXT = "array_join(transform(sequence(1, {}), n -> md5(concat(id, '-', n))), '') AS note"
TABLES = {
    "facts": (960_000, f"id, IF(id % 2 = 0, 7, IF(id % 50 = 1, NULL, {SPREAD})) AS k, {AMOUNT}, map(1, id % 3) AS tags"),
    "blanks": (640_000, f"id, IF(id % 2 = 0, NULL, {SPREAD}) AS k, {AMOUNT}"),
    "twins": (640_000, "IF(id % 2 = 0, 7, id) AS k, 1 AS amount"),
    "dims": (70_000, "id * 2 + 1 AS k, id % 7 AS region"),
    "notes": (70_000, f"id * 2 + 1 AS k, {TEXT.format(8)}"),  # over 10 MB
    "pages": (30_000, f"id * 2 + 1 AS k, {TEXT.format(16)}"),  # so is this, with far fewer rows than facts
    "few": (300, "id, IF(id % 9 = 0, NULL, id * 500 + 1) AS k"),
}


@dataclass
class Run:
    rows: tuple
    joins: set
    busiest: float
    bytes_read: int
    shuffled: int


def plan_nodes(node):
    yield node
    for child in node["children"]:
        yield from plan_nodes(child)


def summarise(rows, events):
    """A task holds its own rows and a broadcast table's. Adaptive execution makes more tasks than
    there are nodes, and then some node has at least an even share of the shuffle."""
    plan = list(plan_nodes([event["sparkPlanInfo"] for event in events if "sparkPlanInfo" in event][-1]))
    updates = dict(pair for event in events for pair in event.get("accumUpdates", []))
    broadcast = [
        updates.get(metric["accumulatorId"], 0)
        for node in plan
        for metric in node["metrics"]
        if node["nodeName"] == "BroadcastExchange" and metric["name"] == "number of output rows"
    ]
    largest, bytes_read, shuffled = 0, 0, Counter()
    for event in events:
        if event["Event"] == "SparkListenerTaskEnd":
            scan, shuffle = event["Task Metrics"]["Input Metrics"], event["Task Metrics"]["Shuffle Read Metrics"]
            largest = max(largest, scan["Records Read"] + shuffle["Total Records Read"])
            bytes_read += scan["Bytes Read"]
            shuffled[event["Stage ID"]] += shuffle["Total Records Read"]
    busiest = max(largest + max(broadcast, default=0), max(shuffled.values()) / NODES)
    joins = {node["nodeName"] for node in plan if "Join" in node["nodeName"] or "Cartesian" in node["nodeName"]}
    return Run(rows, joins, busiest, bytes_read, sum(shuffled.values()))


HASH, MERGE, SPLIT = "BroadcastHashJoin", "SortMergeJoin", "SortMergeJoin(skew=true)"


class SparkAdvice(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        (cls.folder / "log").mkdir()
        settings = {
            "spark.master": "local[2]",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.memory": "2g",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.log.level": "ERROR",
            "spark.local.dir": cls.folder / "scratch",
            "spark.sql.warehouse.dir": cls.folder / "warehouse",
            "spark.eventLog.enabled": "true",
            "spark.eventLog.dir": cls.folder / "log",
            "spark.eventLog.compress": "false",
            "spark.eventLog.rolling.enabled": "false",
            "spark.hadoop.parquet.hadoop.vectored.io.enabled": "false",  # or no bytes are counted
            "spark.sql.shuffle.partitions": NODES,
            "spark.sql.files.minPartitionNum": NODES,
            "spark.sql.adaptive.coalescePartitions.enabled": "false",  # it would size tasks for two cores
        }
        cls.spark = SparkSession.builder.config(map={name: str(value) for name, value in settings.items()}).getOrCreate()
        cls.addClassCleanup(cls.spark.stop)
        cls.log = cls.enterClassContext(next((cls.folder / "log").glob("[!.]*")).open())
        cls.paths = {name: cls.folder / name for name in TABLES}
        for name, (rows, columns) in TABLES.items():
            files = NODES if rows > 1000 else 1
            cls.spark.sql(f"SELECT {columns} FROM range(0, {rows}, 1, {files})").write.parquet(str(cls.paths[name]))
            cls.spark.read.parquet(str(cls.paths[name])).createTempView(name)

    def new_events(self):
        self.spark.range(1).collect()  # the end of a job flushes the log
        self.spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()
        events = [json.loads(line) for line in self.log]
        starts = [at for at, event in enumerate(events) if event["Event"].endswith("SQLExecutionStart")]
        return events[: starts[-1]]

    def execute(self, settings, script):
        *statements, query = script.strip().rstrip(";").split(";\n")
        changed = [*settings, *(statement.split()[1] for statement in statements)]
        for statement in [*(f"SET {name} = {value}" for name, value in settings.items()), *statements]:
            self.spark.sql(statement)
        try:
            frame = self.spark.sql(query)
            names = [f"c{number}" for number in range(len(frame.columns))]
            texts = [functions.coalesce(functions.col(name).cast("string"), functions.lit("?")) for name in names]
            digest = frame.toDF(*names).agg(functions.count("*"), functions.sum(functions.hash(*texts)))
            self.new_events()
            rows = (*digest.collect()[0], *frame.columns)
            return summarise(rows, self.new_events())
        finally:
            for name in changed:
                self.spark.conf.unset(name)

    def assert_predicted(self, run, estimate):
        print(f"  {sorted(run.joins)}: {run.busiest:.0f} rows, predicted {estimate['busiest_rows']};", end="", file=sys.stderr)
        print(f" {run.bytes_read} bytes read, {run.shuffled} rows shuffled", file=sys.stderr)
        self.assertAlmostEqual(run.busiest / estimate["busiest_rows"], 1, delta=0.25)

    def check(self, settings, case, remedy, joins):
        """`case` is a query, or the left table, the type and the right table of a join."""
        with self.subTest(case=case, scaled=settings is SCALED):
            is_query = isinstance(case, str)
            written = case if is_query else as_written(*case)
            options = of_query(self.paths, self.folder, case) if is_query else of_files(self.paths, *case)
            advice = ask("spark", *options, *(f"--setting={name}={value}" for name, value in settings.items()))
            print(f"\n{remedy}, {'scaled' if settings is SCALED else 'defaults'}: {written}", file=sys.stderr)
            self.assertEqual(advice.remedy, remedy, advice.text)
            before = after = self.execute(settings, written)
            self.assert_predicted(before, advice.before)
            if remedy == "none":
                self.assertEqual(advice.sql, "")
            else:
                after = self.execute(settings, advised(written, advice.sql))
                self.assertEqual(after.rows, before.rows)
                self.assert_predicted(after, advice.after)
                self.assertLessEqual(after.bytes_read, 2 * before.bytes_read)
                self.assertTrue(after.busiest < before.busiest / 2 or after.shuffled < before.shuffled / 10)
            self.assertEqual(after.joins, joins)

    def test_a_small_side_is_broadcast_unasked(self):
        self.check(DEFAULTS, ("facts", "inner", "dims"), "none", {HASH})
        self.check(DEFAULTS, "SELECT f.id, f.amount FROM facts f JOIN dims d ON f.k = d.k", "none", {HASH})
        self.check(SCALED, ("facts", "not-in", "dims"), "none", {HASH})

    def test_a_large_partition_is_split_unasked(self):
        self.check(SCALED, ("facts", "inner", "dims"), "none", {SPLIT})
        self.check(SCALED, ("facts", "semi", "dims"), "none", {SPLIT})

    def test_distinct_values_are_counted_in_stages_unasked(self):
        query = "SELECT k, count(DISTINCT id) FROM facts GROUP BY k"
        self.check(DEFAULTS, query, "none", set())

    def test_broadcast_hint(self):
        self.check(DEFAULTS, ("facts", "left", "pages"), "broadcast", {HASH})
        self.check({BROADCAST: "40KB"}, "SELECT id, note FROM facts JOIN pages p ON facts.k = p.k", "broadcast", {HASH})

    def test_setting(self):
        self.check(DEFAULTS, ("facts", "inner", "notes"), "setting", {SPLIT})
        self.check({BROADCAST: "-1"}, ("blanks", "anti", "dims"), "setting", {SPLIT})
        grouped = "SELECT f.k, sum(amount), max(region) FROM facts f JOIN dims d ON f.k = d.k GROUP BY f.k"
        self.check(SCALED, grouped, "setting", {SPLIT})

    def test_key_filter(self):
        self.check(DEFAULTS, ("few", "left", "facts"), "key-filter", {HASH})
        self.check(SCALED, "SELECT few.id, amount FROM few LEFT JOIN facts ON few.k = facts.k", "key-filter", {HASH})
        exists = "SELECT id FROM few WHERE EXISTS (SELECT 1 FROM facts WHERE few.k = facts.k)"
        self.check(SCALED, exists, "key-filter", {HASH})
        self.check(DEFAULTS, exists, "none", {HASH})  # the one column of facts is small enough

    def test_lone_rows(self):
        self.check(DEFAULTS, ("few", "full", "facts"), "lone-rows", {HASH})
        self.check(SCALED, "SELECT count(*), sum(a.id) AS x, sum(b.id) AS y FROM facts a FULL JOIN few b ON a.k = b.k", "lone-rows", {HASH})

    def test_split(self):
        self.check(DEFAULTS, ("blanks", "full", "dims"), "split", {MERGE})
        self.check(SCALED, "SELECT id, d.k, region FROM dims d FULL JOIN blanks b ON b.k = d.k", "split", {MERGE})

    def test_salt(self):
        self.check(DEFAULTS, ("facts", "full", "dims"), "salt", {HASH, MERGE})
        self.check(SCALED, "SELECT region, sum(amount), max(id) FROM dims d LEFT JOIN facts f ON f.k = d.k GROUP BY region", "salt", {HASH, MERGE})

    def test_identical_rows_get_no_salt(self):
        query = "SELECT sum(amount), sum(region) FROM twins t FULL JOIN dims d ON t.k = d.k"
        for options in of_files(self.paths, "twins", "full", "dims"), of_query(self.paths, self.folder, query):
            advice = ask("spark", *options)
            self.assertEqual(advice.sql, "")
            self.assertIn("'salt' would gain", advice.text)


def advised(written, sql):
    """For a join of files, a hint and the settings come without the query."""
    if sql.startswith("/*+"):
        return written.replace("SELECT", f"SELECT {sql}", 1)
    return sql if "SELECT" in sql else f"{sql}\n{written}"


if __name__ == "__main__":
    unittest.main(warnings="ignore")  # of the sockets that PySpark leaves to the collector
