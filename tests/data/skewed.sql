-- A table with a column of each shape that statistics could mislead about, and tables to join it to.
-- psql's variable `rows` sets the size.
SELECT setseed(0.25) \gset
CREATE FUNCTION one_of(n int) RETURNS int LANGUAGE sql AS 'SELECT 1 + floor(random() * n)::int';
CREATE FUNCTION zipf(n int) RETURNS int LANGUAGE sql AS 'SELECT floor(power(n, random()))::int';
CREATE TABLE events AS SELECT
    i AS id,
    one_of(50000) AS even,
    one_of(1000) AS lumpy,
    one_of(40) AS few,
    zipf(50000) AS zipf,
    CASE WHEN random() < 0.3 THEN 7 ELSE one_of(50000) END AS hot,
    CASE WHEN random() < 0.4 THEN one_of(30) ELSE one_of(50000) END AS warm,
    CASE WHEN random() < 0.3 THEN -1 ELSE one_of(50000) END AS unknown,
    CASE WHEN random() < 0.6 THEN one_of(50000) END AS nullable,
    'user "' || zipf(50000) || '", {x}' AS name,
    date '2024-01-01' + one_of(365) AS day,
    random() < 0.1 AS flag,
    NULL::int AS empty
FROM generate_series(1, :rows) i;
CREATE TABLE users AS SELECT i AS id, 'user "' || i || '", {x}' AS name FROM generate_series(1, 50000) i;
CREATE TABLE visits AS SELECT zipf(50000) AS user_id FROM generate_series(1, 50000) i;
