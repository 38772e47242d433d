CREATE TABLE sink (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3),
  `extra` STRING, `item` STRING, `description` STRING, `opening` BIGINT, `reserve` BIGINT, `opened` TIMESTAMP(3),
  `expires` TIMESTAMP(3), `seller` BIGINT, `category` BIGINT, `auction_extra` STRING)
WITH ('connector' = 'blackhole');
INSERT INTO sink
SELECT b.*, a.item, a.description, a.opening, a.reserve, a.ts AS opened, a.expires, a.seller, a.category, a.extra AS auction_extra
FROM auction a JOIN bid b ON a.id = b.auction WHERE a.category = 10;
