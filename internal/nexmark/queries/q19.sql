CREATE TABLE sink (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3),
  `extra` STRING, `place` BIGINT)
WITH ('connector' = 'blackhole');
INSERT INTO sink
WITH ranked AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY auction ORDER BY price DESC) AS place FROM bid)
SELECT * FROM ranked WHERE place <= 10;
