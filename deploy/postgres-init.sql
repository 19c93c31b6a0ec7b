-- Toolgate's role owns its database and is no superuser, so row-level security binds it.
\getenv password DATABASE_PASSWORD
CREATE ROLE toolgate LOGIN PASSWORD :'password';
CREATE DATABASE toolgate OWNER toolgate;
