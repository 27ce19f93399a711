-- Asking for approval, and deciding, also set the plan's expires_at.
CREATE TABLE approvals (
    plan_id TEXT PRIMARY KEY REFERENCES plans (id),
    requested_at BIGINT NOT NULL,
    -- Null while it waits.
    answer TEXT,
    document TEXT NOT NULL
);
