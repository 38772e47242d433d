CREATE TABLE sink (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3),
  `extra` STRING)
WITH ('connector' = 'blackhole');
INSERT INTO sink
WITH newest AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY auction, bidder ORDER BY ts DESC) AS place FROM bid)
SELECT auction, bidder, price, channel, url, ts, extra FROM newest WHERE place = 1;
