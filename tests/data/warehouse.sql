-- Tables shaped like those of TPC-H, each with a first column that is its key by default.
-- psql's variable `orders` sets the size.
SELECT setseed(0.5) \gset
CREATE FUNCTION any_of(n int) RETURNS int LANGUAGE sql AS 'SELECT 1 + floor(random() * n)::int';
CREATE TABLE region AS SELECT i AS r_regionkey, 'region ' || i AS r_name FROM generate_series(1, 5) i;
CREATE TABLE nation AS SELECT i AS n_nationkey, 'nation ' || i AS n_name, 1 + i % 5 AS n_regionkey
    FROM generate_series(1, 25) i;
CREATE TABLE supplier AS SELECT i AS s_suppkey, any_of(25) AS s_nationkey FROM generate_series(1, :orders / 150) i;
CREATE TABLE customer AS SELECT i AS c_custkey, any_of(25) AS c_nationkey, 'segment ' || any_of(5) AS c_mktsegment
    FROM generate_series(1, :orders / 10) i;
CREATE TABLE part AS SELECT i AS p_partkey, any_of(50) AS p_size FROM generate_series(1, :orders * 2 / 15) i;
CREATE TABLE partsupp AS SELECT p_partkey AS ps_partkey, 1 + (p_partkey + 7 * i) % (:orders / 150) AS ps_suppkey,
    round(random()::numeric * 1000, 2) AS ps_supplycost FROM part, generate_series(1, 4) i;
CREATE TABLE orders AS SELECT i AS o_orderkey, any_of(:orders / 10) AS o_custkey,
    date '1992-01-01' + any_of(2400) AS o_orderdate FROM generate_series(1, :orders) i;
CREATE TABLE lineitem AS
    SELECT l_orderkey, l_partkey, 1 + (l_partkey + 7 * any_of(4)) % (:orders / 150) AS l_suppkey, l_linenumber
    FROM (SELECT o_orderkey AS l_orderkey, any_of(:orders * 2 / 15) AS l_partkey, i AS l_linenumber
          FROM orders, generate_series(1, 7) i WHERE i <= 1 + o_orderkey % 7) lines;
