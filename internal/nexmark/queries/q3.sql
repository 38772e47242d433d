CREATE TABLE sink (`name` STRING, `city` STRING, `state` STRING, `id` BIGINT)
WITH ('connector' = 'blackhole');
INSERT INTO sink
SELECT p.name, p.city, p.state, a.id
FROM person p JOIN auction a ON p.id = a.seller
WHERE p.state IN ('OR', 'ID', 'CA') AND a.category = 10;
