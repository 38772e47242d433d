CREATE TABLE sink (`bidder` BIGINT, `bids` BIGINT, `began` TIMESTAMP(3), `ended` TIMESTAMP(3))
WITH ('connector' = 'blackhole');
INSERT INTO sink
SELECT bidder, COUNT(*) AS bids, SESSION_START(ts, INTERVAL '10' SECOND) AS began, SESSION_END(ts, INTERVAL '10' SECOND) AS ended
FROM bid GROUP BY SESSION(ts, INTERVAL '10' SECOND), bidder;
