CREATE TABLE sink (`id` BIGINT, `item` STRING, `description` STRING, `opening` BIGINT, `reserve` BIGINT, `ts` TIMESTAMP(3),
  `expires` TIMESTAMP(3), `seller` BIGINT, `category` BIGINT, `extra` STRING, `bidder` BIGINT, `price` BIGINT,
  `bid_ts` TIMESTAMP(3), `bid_extra` STRING)
WITH ('connector' = 'blackhole');
INSERT INTO sink
WITH ranked AS (
  SELECT a.*, b.bidder, b.price, b.ts AS bid_ts, b.extra AS bid_extra,
    ROW_NUMBER() OVER (PARTITION BY a.id ORDER BY b.price DESC) AS place
  FROM auction a JOIN bid b ON b.auction = a.id AND b.ts >= a.ts AND b.ts <= a.expires)
SELECT id, item, description, opening, reserve, ts, expires, seller, category, extra, bidder, price, bid_ts, bid_extra
FROM ranked WHERE place = 1;
