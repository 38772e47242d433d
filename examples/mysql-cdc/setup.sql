SET PERSIST binlog_row_metadata = 'FULL';
CREATE DATABASE shop;
CREATE TABLE shop.orders (id BIGINT PRIMARY KEY, customer VARCHAR(40), cents BIGINT);
INSERT INTO shop.orders VALUES (1, 'alice', 1200), (2, 'bob', 500);
