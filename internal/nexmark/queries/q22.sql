CREATE TABLE sink (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `d1` STRING, `d2` STRING, `d3` STRING)
WITH ('connector' = 'blackhole');
INSERT INTO sink
SELECT auction, bidder, price, channel, SPLIT_INDEX(url, '/', 3) AS d1, SPLIT_INDEX(url, '/', 4) AS d2, SPLIT_INDEX(url, '/', 5) AS d3 FROM bid;
