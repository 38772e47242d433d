CREATE TABLE sink (`auction` BIGINT, `bidder` BIGINT, `euros` DECIMAL(24, 3), `ts` TIMESTAMP(3), `extra` STRING)
WITH ('connector' = 'blackhole');
INSERT INTO sink
SELECT auction, bidder, price * 0.908 AS euros, ts, extra FROM bid;
