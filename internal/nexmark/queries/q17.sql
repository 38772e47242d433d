CREATE TABLE sink (`auction` BIGINT, `dt` STRING, `n` BIGINT, `n1` BIGINT, `n2` BIGINT, `n3` BIGINT, `least` BIGINT,
  `most` BIGINT, `mean` BIGINT, `total` BIGINT)
WITH ('connector' = 'blackhole');
INSERT INTO sink
SELECT auction, dt,
  COUNT(*) AS n, COUNT(*) FILTER (WHERE low) AS n1, COUNT(*) FILTER (WHERE mid) AS n2, COUNT(*) FILTER (WHERE high) AS n3,
  MIN(price) AS least, MAX(price) AS most, AVG(price) AS mean, SUM(price) AS total
FROM banded GROUP BY auction, dt;
