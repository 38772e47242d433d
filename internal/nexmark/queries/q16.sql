CREATE TABLE sink (`channel` STRING, `dt` STRING, `latest` STRING, `n` BIGINT, `n1` BIGINT, `n2` BIGINT, `n3` BIGINT, `b` BIGINT,
  `b1` BIGINT, `b2` BIGINT, `b3` BIGINT, `a` BIGINT, `a1` BIGINT, `a2` BIGINT, `a3` BIGINT)
WITH ('connector' = 'blackhole');
INSERT INTO sink
SELECT channel, dt, MAX(DATE_FORMAT(ts, 'HH:mm')) AS latest,
  COUNT(*) AS n, COUNT(*) FILTER (WHERE low) AS n1, COUNT(*) FILTER (WHERE mid) AS n2, COUNT(*) FILTER (WHERE high) AS n3,
  COUNT(DISTINCT bidder) AS b, COUNT(DISTINCT bidder) FILTER (WHERE low) AS b1,
  COUNT(DISTINCT bidder) FILTER (WHERE mid) AS b2, COUNT(DISTINCT bidder) FILTER (WHERE high) AS b3,
  COUNT(DISTINCT auction) AS a, COUNT(DISTINCT auction) FILTER (WHERE low) AS a1,
  COUNT(DISTINCT auction) FILTER (WHERE mid) AS a2, COUNT(DISTINCT auction) FILTER (WHERE high) AS a3
FROM banded GROUP BY channel, dt;
