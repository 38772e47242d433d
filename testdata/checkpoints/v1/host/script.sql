CREATE TABLE events (id BIGINT, k BIGINT, v BIGINT, s STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '3' SECOND);
CREATE TABLE items (id BIGINT, k BIGINT, v BIGINT, s STRING, ts TIMESTAMP(3), PRIMARY KEY (id) NOT ENFORCED);
CREATE TABLE everything (id BIGINT, price DECIMAL(30, 2), seen TIMESTAMP(9), tags ARRAY<STRING>, ratio DOUBLE) WITH ('retention' = 'all');
CREATE TABLE lately (id BIGINT) WITH ('retention' = '11 s');
CREATE TABLE bag (v BIGINT, n BIGINT) WITH ('changelog-mode' = 'I,UB,UA,D');
CREATE TABLE files (id BIGINT, s STRING) WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'csv');
INSERT INTO everything SELECT id, v * 1234567890123456789.25, ts, ARRAY[s, 'x'], v / 4E0 FROM events WHERE k = 1;
INSERT INTO lately SELECT id FROM events;
INSERT INTO bag SELECT MOD(v, 2), COUNT(*) FROM items GROUP BY v;
INSERT INTO files SELECT id, s FROM events;
CREATE MATERIALIZED VIEW with_key AS SELECT k, widest(v) AS width, spelled(s) AS letters FROM events GROUP BY k;
CREATE MATERIALIZED VIEW without_key AS SELECT k, MOD(v, 2) AS odd FROM items;
CREATE MATERIALIZED VIEW of_a_view AS SELECT SUM(width) AS total FROM with_key;
-- watched is a process function in Go.
CREATE MATERIALIZED VIEW remarks AS SELECT * FROM watched;
