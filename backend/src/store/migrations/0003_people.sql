-- Everyone who has signed in, as they were the last time.
CREATE TABLE accounts (
    -- The way of signing in, and the name in lower case.
    id TEXT PRIMARY KEY,
    -- What stands behind the name: the provider's id for the person, or a digest of a local user's
    -- password hash.
    subject TEXT NOT NULL,
    document TEXT NOT NULL
);
CREATE INDEX accounts_by_subject ON accounts (subject);

-- Of sessions and tokens alike, only the secret's SHA-256 is kept.
CREATE TABLE sessions (
    digest TEXT PRIMARY KEY,
    account_id TEXT NOT NULL REFERENCES accounts (id),
    expires_at BIGINT NOT NULL
);
CREATE INDEX sessions_by_account ON sessions (account_id);
CREATE INDEX sessions_by_expiry ON sessions (expires_at);

CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    account_id TEXT NOT NULL REFERENCES accounts (id),
    owner TEXT NOT NULL,
    name TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    last_used_at BIGINT
);
CREATE INDEX tokens_by_account ON tokens (account_id);

-- Counts of failed sign-ins. Each begins anew when it expires.
CREATE TABLE attempts (
    counter TEXT PRIMARY KEY,
    failures BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX attempts_by_expiry ON attempts (expires_at);
