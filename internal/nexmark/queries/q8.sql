CREATE TABLE sink (`id` BIGINT, `name` STRING, `window_start` TIMESTAMP(3))
WITH ('connector' = 'blackhole');
INSERT INTO sink
WITH newcomers AS (
  SELECT window_start, window_end, id, name
  FROM TABLE(TUMBLE(TABLE person, DESCRIPTOR(ts), INTERVAL '10' SECOND))
  GROUP BY window_start, window_end, id, name),
sellers AS (
  SELECT window_start, window_end, seller
  FROM TABLE(TUMBLE(TABLE auction, DESCRIPTOR(ts), INTERVAL '10' SECOND))
  GROUP BY window_start, window_end, seller)
SELECT n.id, n.name, n.window_start
FROM newcomers n JOIN sellers s ON n.id = s.seller AND n.window_start = s.window_start AND n.window_end = s.window_end;
