-- Times are milliseconds since the Unix epoch. SQLite reads BYTEA as BLOB.

-- The relay's processes. One that has not renewed its row by `expires` is taken for dead.
CREATE TABLE nodes (
    id BIGINT NOT NULL PRIMARY KEY,
    seen BIGINT NOT NULL,
    expires BIGINT NOT NULL
);

-- `node` and `connection` are null while the device is offline. `queued` is the sum of its messages' `size`.
CREATE TABLE devices (
    account TEXT NOT NULL,
    id BYTEA NOT NULL,
    name TEXT NOT NULL,
    platform TEXT NOT NULL,
    capabilities TEXT NOT NULL,
    last_seen BIGINT NOT NULL,
    node BIGINT,
    connection BIGINT,
    last_seq BIGINT NOT NULL,
    queued BIGINT NOT NULL,
    PRIMARY KEY (account, id)
);
CREATE INDEX devices_by_node ON devices (node, last_seen);

-- `connection` is the one that the sender had.
CREATE TABLE messages (
    account TEXT NOT NULL,
    recipient BYTEA NOT NULL,
    seq BIGINT NOT NULL,
    sender BYTEA NOT NULL,
    connection BIGINT NOT NULL,
    stored BIGINT NOT NULL,
    size BIGINT NOT NULL,
    payload BYTEA NOT NULL,
    PRIMARY KEY (account, recipient, seq)
);
CREATE INDEX messages_by_age ON messages (stored);

-- The account's tokens that were issued before `valid_from` are refused.
CREATE TABLE sign_outs (
    account TEXT NOT NULL PRIMARY KEY,
    valid_from BIGINT NOT NULL
);
