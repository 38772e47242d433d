CREATE TABLE sink (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `ts` TIMESTAMP(3), `extra` STRING)
WITH ('connector' = 'blackhole');
INSERT INTO sink
WITH highest AS (
  SELECT window_end AS closed, MAX(price) AS price
  FROM TABLE(TUMBLE(TABLE bid, DESCRIPTOR(ts), INTERVAL '10' SECOND))
  GROUP BY window_start, window_end)
SELECT b.auction, b.bidder, b.price, b.ts, b.extra
FROM bid b JOIN highest h ON b.price = h.price AND b.ts BETWEEN h.closed - INTERVAL '10' SECOND AND h.closed;
