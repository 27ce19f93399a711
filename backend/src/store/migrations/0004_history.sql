-- Each cluster's latest sample. Whoever moves it on is the one that records.
CREATE TABLE history_heads (
    cluster_id TEXT PRIMARY KEY,
    latest BIGINT NOT NULL,
    -- The first sample of the period that is being recorded.
    period BIGINT NOT NULL,
    interval_millis BIGINT NOT NULL
);

-- The samples of a period, each split by topic into shards, until they have become tapes.
CREATE TABLE history_frames (
    cluster_id TEXT NOT NULL,
    shard BIGINT NOT NULL,
    period BIGINT NOT NULL,
    taken_at BIGINT NOT NULL,
    data BYTEA NOT NULL,
    PRIMARY KEY (cluster_id, shard, period, taken_at)
);

-- A stretch of a topic's end offsets, where group_key is 0, and of each group's commits on it.
-- A key is a hash of the cluster's id and a name.
CREATE TABLE history_tapes (
    topic_key BIGINT NOT NULL,
    first_at BIGINT NOT NULL,
    group_key BIGINT NOT NULL,
    last_at BIGINT NOT NULL,
    thinned BIGINT NOT NULL,
    data BYTEA NOT NULL,
    PRIMARY KEY (topic_key, first_at, group_key)
);
CREATE INDEX history_tapes_by_age ON history_tapes (thinned, last_at) WHERE group_key = 0;

-- The topics on which each group has had commits. seen_at is renewed twice a day.
CREATE TABLE history_topics (
    group_key BIGINT NOT NULL,
    topic TEXT NOT NULL,
    seen_at BIGINT NOT NULL,
    PRIMARY KEY (group_key, topic)
);
