-- Times are milliseconds since 1970. Documents are JSON.

-- A run that begins writes its cluster's row first, which makes runs take their locks in turn.
CREATE TABLE clusters (
    id TEXT PRIMARY KEY,
    last_run_at BIGINT NOT NULL
);

CREATE TABLE plans (
    id TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL,
    document TEXT NOT NULL,
    steps TEXT NOT NULL
);
CREATE INDEX plans_by_expiry ON plans (expires_at);

CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    -- Unique: a plan has one run, however often it is applied.
    plan_id TEXT NOT NULL UNIQUE REFERENCES plans (id),
    cluster_id TEXT NOT NULL REFERENCES clusters (id),
    bootstrap TEXT NOT NULL,
    owner TEXT NOT NULL,
    -- A write names the epoch that its writer knows. Adoption raises it, and so does each verdict
    -- and each note after one.
    epoch BIGINT NOT NULL,
    actor TEXT NOT NULL,
    title TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    finished_at BIGINT,
    verdict TEXT,
    -- Until then a server looks for signs that something else is undoing the run.
    watched_until BIGINT,
    -- Held until the run has finished.
    locks TEXT NOT NULL,
    aborted_by TEXT,
    listing TEXT NOT NULL,
    document TEXT NOT NULL
);
CREATE INDEX runs_by_start ON runs (cluster_id, started_at);
CREATE INDEX runs_by_watch ON runs (watched_until);
CREATE INDEX runs_by_finish ON runs (finished_at);

-- What a run was about to send. Written durably before it is sent, and never changed.
CREATE TABLE journal (
    run_id TEXT NOT NULL REFERENCES runs (id),
    entry BIGINT NOT NULL,
    written_at BIGINT NOT NULL,
    writes TEXT NOT NULL,
    PRIMARY KEY (run_id, entry)
);

-- Only ever added to. The values before and after are in the plan that an entry names, and its run.
CREATE TABLE audit (
    -- Sorts by time. An index on happened_at would lure SQLite into sorting for every page.
    id TEXT PRIMARY KEY,
    happened_at BIGINT NOT NULL,
    actor TEXT NOT NULL,
    event TEXT NOT NULL,
    cluster_name TEXT,
    cluster_id TEXT,
    plan_id TEXT REFERENCES plans (id),
    title TEXT NOT NULL,
    detail TEXT NOT NULL,
    -- Actor, title and detail in lower case, which the databases would work out differently.
    words TEXT NOT NULL
);
CREATE INDEX audit_by_plan ON audit (plan_id);

-- The topics and groups of each plan in the trail, in lower case, one a line.
CREATE TABLE audit_names (
    plan_id TEXT PRIMARY KEY REFERENCES plans (id),
    names TEXT NOT NULL
);

-- Where entries are passed on to. An entry is queued for the outlets that exist when it is written.
CREATE TABLE audit_outlets (
    name TEXT PRIMARY KEY
);
INSERT INTO audit_outlets (name) VALUES ('log');

-- A queue, not a cursor: in PostgreSQL an entry can commit after a later one.
CREATE TABLE audit_queue (
    outlet TEXT NOT NULL,
    entry_id TEXT NOT NULL,
    PRIMARY KEY (outlet, entry_id)
);

-- What Weir remembers of a cluster because Kafka does not: where moves began, and the throttles
-- that it owes putting back.
CREATE TABLE memos (
    cluster_id TEXT NOT NULL,
    name TEXT NOT NULL,
    written_at BIGINT NOT NULL,
    document TEXT NOT NULL,
    PRIMARY KEY (cluster_id, name)
);

-- The replicas that share a PostgreSQL database. The time is by the database's clock.
CREATE TABLE leases (
    owner TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);

-- Standing duties that one server does at a time.
CREATE TABLE turns (
    duty TEXT PRIMARY KEY,
    taken_until BIGINT NOT NULL
);
