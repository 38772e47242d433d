CREATE TABLE sink (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `channel_id` STRING)
WITH ('connector' = 'blackhole');
INSERT INTO sink
WITH tagged AS (
  SELECT auction, bidder, price, channel,
    CASE LOWER(channel) WHEN 'store' THEN '0' WHEN 'search' THEN '1' WHEN 'social' THEN '2' WHEN 'mail' THEN '3'
      ELSE REGEXP_EXTRACT(url, '(&|^)channel_id=([^&]*)', 2) END AS channel_id
  FROM bid)
SELECT * FROM tagged WHERE channel_id IS NOT NULL;
