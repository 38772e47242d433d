CREATE TABLE sink (`category` BIGINT, `mean_price` BIGINT)
WITH ('connector' = 'blackhole');
INSERT INTO sink
WITH closing AS (
  SELECT a.id, a.category, MAX(b.price) AS price
  FROM auction a JOIN bid b ON b.auction = a.id AND b.ts >= a.ts AND b.ts <= a.expires
  GROUP BY a.id, a.category)
SELECT category, AVG(price) AS mean_price FROM closing GROUP BY category;
