CREATE TABLE sink (bidder BIGINT, bids BIGINT, began TIMESTAMP(3), ended TIMESTAMP(3))
WITH ('connector' = 'blackhole');
CREATE VIEW arrivals AS SELECT *, PROCTIME() AS arrived FROM bid;
INSERT INTO sink
SELECT bidder, COUNT(*), window_start, window_end
FROM TABLE(TUMBLE(TABLE arrivals, DESCRIPTOR(arrived), INTERVAL '10' SECOND)) GROUP BY window_start, window_end, bidder;
