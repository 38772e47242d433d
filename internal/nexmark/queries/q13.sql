CREATE TABLE sink (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `ts` TIMESTAMP(3), `label` STRING)
WITH ('connector' = 'blackhole');
INSERT INTO sink
SELECT b.auction, b.bidder, b.price, b.ts, s.label FROM bid b JOIN side s ON s.id = b.auction % 10000;
