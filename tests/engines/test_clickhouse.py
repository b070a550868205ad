"""Runs each remedy for ClickHouse in its makers' library, which CHDB_LIBRARY names.

The library is one server, so the tables are Distributed over a cluster of one local shard. That
shows the rows, the operator, the rows that are built on and the bytes read, but no shard's load.
"""

import ctypes
import json
import os
import sys
import tempfile
import unittest
from pathlib import Path

from advice import NODES, as_written, ask, of_files, of_query

CONFIG = """<clickhouse><tcp_port>9000</tcp_port><remote_servers><one><shard>
<replica><host>localhost</host><port>9000</port></replica>
</shard></one></remote_servers></clickhouse>"""

TABLES = {
    "facts": "SELECT number AS id, if(id % 50 = 1, NULL, toInt64(intHash32(id) % 100000)) AS k, id % 97 AS amount FROM numbers(500000)",
    "few": "SELECT number AS no, if(no % 9 = 0, NULL, toInt64(no * 500 + 1)) AS k FROM numbers(300)",
}


class Server:
    def __init__(self, folder):
        (folder / "config.xml").write_text(CONFIG)
        self.library = library = ctypes.CDLL(os.environ["CHDB_LIBRARY"])
        library.chdb_connect.restype = ctypes.POINTER(ctypes.c_void_p)
        library.chdb_query.restype = library.chdb_result_buffer.restype = ctypes.c_void_p
        library.chdb_result_error.restype = ctypes.c_char_p
        library.chdb_result_length.restype = library.chdb_result_storage_bytes_read.restype = ctypes.c_uint64
        words = [b"clickhouse", f"--path={folder}/data".encode(), f"--config-file={folder}/config.xml".encode()]
        self.connection = library.chdb_connect(len(words), (ctypes.c_char_p * len(words))(*words))

    def run(self, sql):
        """The lines of the result, and the bytes read for it."""
        library = self.library
        result = ctypes.c_void_p(library.chdb_query(ctypes.c_void_p(self.connection[0]), sql.encode(), b"TSVRaw"))
        try:
            if error := library.chdb_result_error(result):
                raise AssertionError(f"{error.decode()}\n{sql}")
            text = ctypes.string_at(library.chdb_result_buffer(result) or b"", library.chdb_result_length(result))
            return text.decode().splitlines(), library.chdb_result_storage_bytes_read(result)
        finally:
            library.chdb_destroy_query_result(result)

    def close(self):
        self.library.chdb_close_conn(self.connection)


def plan_nodes(node):
    yield node
    for child in node.get("Plans", []):
        yield from plan_nodes(child)


class ClickHouseAdvice(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.server = Server(cls.folder)
        cls.addClassCleanup(cls.server.close)
        cls.paths = {name: cls.folder / f"{name}.csv" for name in TABLES}
        cls.server.run("SET join_use_nulls = 1, use_query_condition_cache = 0")
        for name, select in TABLES.items():
            cls.server.run(f"CREATE TABLE {name}_local ENGINE = MergeTree ORDER BY () AS {select}")
            cls.server.run(f"CREATE TABLE {name} AS {name}_local ENGINE = Distributed(one, currentDatabase(), {name}_local)")
            cls.server.run(f"SELECT * FROM {name} INTO OUTFILE '{cls.paths[name]}' FORMAT CSVWithNames")

    def counter(self, event):
        lines, _ = self.server.run(f"SELECT sum(value) FROM system.events WHERE event = '{event}'")
        return int(lines[0])

    def execute(self, sql):
        """Its sorted rows, the bytes read, and the rows in its hash tables, which every shard would hold."""
        built = self.counter("JoinBuildTableRowCount")
        lines, bytes_read = self.server.run(sql)
        return sorted(lines), bytes_read, self.counter("JoinBuildTableRowCount") - built

    def operators(self, sql):
        """The type of each hash join, and "set" for an IN that is not within GLOBAL JOIN's right side."""
        lines, _ = self.server.run(f"EXPLAIN json = 1, actions = 1 {sql}")
        nodes = list(plan_nodes(json.loads("\n".join(lines))[0]["Plan"]))
        joins = [node["Type"].lower() if "Hash" in node["Algorithm"] else "other" for node in nodes if node["Node Type"] == "Join"]
        return {*joins, *("set" for node in nodes if node["Node Type"] == "CreatingSet")}

    def check(self, case, remedy, operators):
        with self.subTest(case=case):
            is_query = isinstance(case, str)
            written = case if is_query else as_written(*case)
            options = of_query(self.paths, self.folder, case) if is_query else of_files(self.paths, *case)
            advice = ask("clickhouse", *options)
            self.assertEqual(advice.remedy, remedy, advice.text)
            local = written.replace("few.", "few_local.").replace("facts.", "facts_local.")
            local = " ".join(f"{word}_local" if word in TABLES else word for word in local.split())
            expected, read_before, _ = self.execute(local)
            rows, read_after, built = self.execute(advice.sql)
            joins = self.operators(advice.sql)
            print(f"\n{remedy}: {written}\n  {joins}: built on {built} rows; {read_before} -> {read_after} bytes read", file=sys.stderr)
            self.assertTrue(expected)
            self.assertEqual(rows, expected)
            self.assertLessEqual(read_after, 2 * read_before)
            self.assertEqual(joins, operators)
            self.assertLess(built, 500000 / NODES / 10)

    def test_the_sides_are_swapped(self):
        self.check(("few", "inner", "facts"), "broadcast", {"inner"})
        self.check(("few", "right", "facts"), "broadcast", {"left"})
        self.check("SELECT no, sum(amount) FROM few JOIN facts ON few.k = facts.k GROUP BY no", "broadcast", {"inner"})

    def test_key_filter(self):
        self.check(("few", "left", "facts"), "key-filter", {"left"})
        self.check(("facts", "right", "few"), "key-filter", {"left"})
        self.check(("few", "semi", "facts"), "key-filter", {"set"})
        self.check(("few", "anti", "facts"), "key-filter", {"set"})
        self.check("SELECT no, amount FROM few LEFT JOIN facts ON few.k = facts.k", "key-filter", {"left"})

    def test_lone_rows(self):
        self.check(("few", "full", "facts"), "lone-rows", {"left", "set"})
        self.check("SELECT count(*), count(a.k), sum(a.id), sum(b.k) FROM facts a FULL JOIN few b ON a.k = b.k", "lone-rows", {"left", "set"})

    def test_a_small_right_side_and_distinct_counts_need_nothing(self):
        query = "SELECT amount % 2, count(DISTINCT id) FROM facts GROUP BY 1"
        for options in of_files(self.paths, "facts", "left", "few"), of_query(self.paths, self.folder, query):
            self.assertEqual(ask("clickhouse", *options).sql, "")


if __name__ == "__main__":
    unittest.main()
