CREATE TABLE sink (`auction` BIGINT, `bidder` BIGINT, `euros` DECIMAL(24, 3), `shift` STRING, `ts` TIMESTAMP(3), `extra` STRING,
  `cs` INT)
WITH ('connector' = 'blackhole');
INSERT INTO sink
SELECT auction, bidder, price * 0.908 AS euros,
  CASE WHEN HOUR(ts) BETWEEN 8 AND 18 THEN 'day' WHEN HOUR(ts) NOT BETWEEN 7 AND 19 THEN 'night' ELSE 'other' END AS shift,
  ts, extra, CHAR_LENGTH(extra) - CHAR_LENGTH(REPLACE(extra, 'c', '')) AS cs
FROM bid WHERE price * 0.908 > 1000000 AND price * 0.908 < 50000000;
