SELECT l_orderkey, count(*) FROM customer, orders, lineitem
WHERE c_custkey = o_custkey AND l_orderkey = o_orderkey AND c_mktsegment = 'segment 1' GROUP BY 1;

SELECT o_orderdate, count(*) FROM orders
WHERE EXISTS (SELECT * FROM lineitem WHERE l_orderkey = o_orderkey) GROUP BY 1;

SELECT n_name, count(*) FROM customer JOIN orders ON c_custkey = o_custkey
    JOIN lineitem ON o_orderkey = l_orderkey JOIN supplier ON l_suppkey = s_suppkey
    JOIN nation ON s_nationkey = n_nationkey JOIN region ON n_regionkey = r_regionkey GROUP BY 1;

SELECT sum(ps_supplycost) FROM part, partsupp, lineitem, orders
WHERE p_partkey = l_partkey AND ps_suppkey = l_suppkey AND ps_partkey = l_partkey AND o_orderkey = l_orderkey;

SELECT c_custkey, count(o_orderkey) FROM customer LEFT JOIN orders ON c_custkey = o_custkey GROUP BY 1;

SELECT p_size, count(*) FROM partsupp JOIN part ON p_partkey = ps_partkey GROUP BY 1;
