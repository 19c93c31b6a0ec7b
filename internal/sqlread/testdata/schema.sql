CREATE TABLE customers (id int PRIMARY KEY, name varchar(100), email varchar(100), country varchar(2), created_at timestamp, profile json, manager_id int);
CREATE TABLE orders (id int PRIMARY KEY, customer_id int, status varchar(20), total decimal(10,2), placed_at timestamp, shipped_at timestamp);
CREATE TABLE items (order_id int, product_id int, quantity int, price decimal(10,2));
CREATE TABLE products (id int PRIMARY KEY, name varchar(100), category varchar(50), stock int);
INSERT INTO customers VALUES (1, 'Ann Lee', 'ann@acme.example', 'GB', '2024-01-05', '{"plan": "pro", "tags": ["a"]}', NULL);
INSERT INTO orders VALUES (1, 1, 'paid', 20, '2024-02-01', '2024-02-03');
INSERT INTO items VALUES (1, 1, 2, 10);
INSERT INTO products VALUES (1, 'Pen', 'office', 5);
