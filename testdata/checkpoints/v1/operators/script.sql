CREATE TABLE events (id BIGINT, k BIGINT, v BIGINT, s STRING, ts TIMESTAMP(3), pt AS PROCTIME(), WATERMARK FOR ts AS ts - INTERVAL '3' SECOND);
CREATE TABLE items (id BIGINT, k BIGINT, v BIGINT, s STRING, ts TIMESTAMP(3), PRIMARY KEY (id) NOT ENFORCED);
CREATE TABLE upserts (k BIGINT, n BIGINT, PRIMARY KEY (k) NOT ENFORCED) WITH ('connector' = 'steps');
CREATE TABLE service (k BIGINT, n BIGINT, PRIMARY KEY (k) NOT ENFORCED) WITH ('connector' = 'ask_step');
CREATE TABLE latest (v BIGINT, id BIGINT, PRIMARY KEY (v) NOT ENFORCED);
CREATE TABLE sorted (id BIGINT, ts TIMESTAMP(3)) WITH ('retention' = 'all');
CREATE VIEW fives AS SELECT * FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '5' SECOND);
CREATE VIEW counts AS SELECT v, COUNT(*) AS n FROM events GROUP BY v;
CREATE VIEW versions AS SELECT k, s, ts FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) AS place FROM events) WHERE place = 1;
CREATE VIEW newest AS SELECT id, v, ts FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY s, k ORDER BY ts DESC) AS place FROM events) WHERE place = 1;
INSERT INTO sorted SELECT id, ts FROM events ORDER BY ts;
INSERT INTO latest SELECT v, id FROM items;
CREATE MATERIALIZED VIEW groups_of_inserts AS
  SELECT k, COUNT(*) AS n, SUM(v) AS total, AVG(v * 0.5E0) AS mean, SUM(v * 0.25) AS exact, VAR_POP(v) AS spread, VAR_POP(v * 0.5E0) AS float_spread,
    MAX(s) AS top, COUNT(DISTINCT v) AS kinds, LISTAGG(s) AS texts, JSON_OBJECTAGG(CAST(id AS STRING) VALUE v) AS by_id, MAX(ARRAY[v, id][1]) AS most
  FROM events GROUP BY k;
CREATE MATERIALIZED VIEW groups_of_updates AS
  SELECT k, MIN(v) AS least, LAST_VALUE(s) AS last_text, COLLECT(v) AS bag, COUNT(DISTINCT v) AS kinds FROM items GROUP BY k;
CREATE MATERIALIZED VIEW overall AS SELECT COUNT(*) AS n, SUM(v) AS total FROM items;
CREATE MATERIALIZED VIEW normalized AS SELECT SUM(n) AS total FROM upserts;
CREATE MATERIALIZED VIEW remembered AS SELECT v, n, step_of(n) AS at_step FROM counts;
CREATE MATERIALIZED VIEW looked_up AS SELECT c.v, c.n, s.n AS at_step FROM counts c JOIN service FOR SYSTEM_TIME AS OF PROCTIME() AS s ON s.k = c.v;
CREATE MATERIALIZED VIEW recent AS SELECT id FROM items WHERE ts > LOCALTIMESTAMP - INTERVAL '9' SECOND AND ts <= LOCALTIMESTAMP;
CREATE MATERIALIZED VIEW first_rows AS SELECT id FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY v ORDER BY pt) AS place FROM events) WHERE place = 1;
CREATE MATERIALIZED VIEW best AS SELECT k, id FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY v DESC) AS place FROM events) WHERE place = 1;
CREATE MATERIALIZED VIEW leaders AS SELECT k, id, place FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY v, id) AS place FROM items) WHERE place <= 2;
CREATE MATERIALIZED VIEW limited AS SELECT id FROM events LIMIT 27;
CREATE MATERIALIZED VIEW padded AS SELECT e.id, i.s FROM events e FULL JOIN items i ON e.k = i.k AND e.v > i.v + 3;
CREATE MATERIALIZED VIEW hops AS
  SELECT k, window_end, SUM(v) AS total FROM HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '4' SECOND, INTERVAL '8' SECOND) GROUP BY k, window_start, window_end;
CREATE MATERIALIZED VIEW by_clock AS
  SELECT window_end, COUNT(*) AS n FROM TUMBLE(TABLE events, DESCRIPTOR(pt), INTERVAL '5' SECOND) GROUP BY window_start, window_end;
CREATE MATERIALIZED VIEW session_totals AS
  SELECT k, window_end, SUM(v) AS total FROM SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), INTERVAL '2' SECOND) GROUP BY k, window_start, window_end;
CREATE MATERIALIZED VIEW session_rows AS SELECT id, window_start FROM SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), INTERVAL '2' SECOND);
CREATE MATERIALIZED VIEW window_twice AS
  SELECT window_end, MAX(n) AS most FROM (SELECT a.window_start, a.window_end, a.v AS n FROM fives a JOIN fives b
    ON a.window_start = b.window_start AND a.window_end = b.window_end AND a.k = b.k AND a.v < b.v) GROUP BY window_start, window_end;
CREATE MATERIALIZED VIEW window_of_ranges AS
  SELECT window_end, COUNT(*) AS n FROM (SELECT window_start, window_end FROM fives UNION ALL SELECT window_start, window_end FROM fives WHERE v > 4)
  GROUP BY window_start, window_end;
CREATE MATERIALIZED VIEW window_top AS
  SELECT id, place FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY v DESC) AS place FROM fives) WHERE place <= 2;
CREATE MATERIALIZED VIEW near AS
  SELECT a.id, b.s FROM events a LEFT JOIN events b ON a.k = b.k AND a.v > b.v AND b.ts BETWEEN a.ts - INTERVAL '2' SECOND AND a.ts + INTERVAL '3' SECOND;
CREATE MATERIALIZED VIEW as_of AS SELECT e.id, b.s FROM events e JOIN versions FOR SYSTEM_TIME AS OF e.ts AS b ON b.k = e.v;
CREATE MATERIALIZED VIEW updates_as_of AS SELECT e.id, b.s FROM newest e LEFT JOIN versions FOR SYSTEM_TIME AS OF e.ts AS b ON b.k = e.v;
CREATE MATERIALIZED VIEW as_of_now AS SELECT c.v, c.n, i.s FROM counts c LEFT JOIN items FOR SYSTEM_TIME AS OF PROCTIME() AS i ON i.id = c.v;
CREATE MATERIALIZED VIEW running AS
  SELECT id, SUM(v) OVER w AS total, COUNT(DISTINCT v) OVER w AS kinds, LAG(s) OVER w AS earlier, RANK() OVER w AS place
  FROM events WINDOW w AS (PARTITION BY k ORDER BY ts);
CREATE MATERIALIZED VIEW moving AS
  SELECT id, MAX(v) OVER (PARTITION BY k ORDER BY ts RANGE BETWEEN INTERVAL '6' SECOND PRECEDING AND CURRENT ROW) AS most FROM events;
CREATE MATERIALIZED VIEW trailing_rows AS
  SELECT id, SUM(v) OVER (PARTITION BY k ORDER BY pt ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING) AS total FROM events;
CREATE MATERIALIZED VIEW revised AS
  SELECT id, SUM(v) OVER w AS total, DENSE_RANK() OVER w AS place FROM items WINDOW w AS (PARTITION BY k ORDER BY v);
CREATE MATERIALIZED VIEW matches AS
  SELECT * FROM events MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES FIRST(A.id) AS head, COUNT(A.id) AS n, C.id AS tail
    AFTER MATCH SKIP TO NEXT ROW PATTERN (A+ B C) WITHIN INTERVAL '20' SECOND DEFINE A AS SUM(A.v) < 10, C AS C.v >= FIRST(A.v));
