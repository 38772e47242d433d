CREATE TABLE sink (`auction` BIGINT, `bids` BIGINT)
WITH ('connector' = 'blackhole');
INSERT INTO sink
WITH counts AS (
  SELECT window_start, window_end, auction, COUNT(*) AS bids
  FROM TABLE(HOP(TABLE bid, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '10' SECOND))
  GROUP BY window_start, window_end, auction),
peaks AS (SELECT window_start, window_end, MAX(bids) AS bids FROM counts GROUP BY window_start, window_end)
SELECT c.auction, c.bids
FROM counts c JOIN peaks p ON c.window_start = p.window_start AND c.window_end = p.window_end AND c.bids >= p.bids;
