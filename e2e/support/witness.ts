export interface TopicOptions {
  partitions?: number;
  replicationFactor?: number;
  /** Each partition's replicas, in place of the two above. */
  assignment?: number[][];
  configs?: Record<string, string>;
}

export interface Topic {
  id: string;
  partitions: { leader: number | null; replicas: number[]; isr: number[] }[];
}

/** Text is written as UTF-8. Null, or nothing, differs from empty. */
export type Data = string | Uint8Array | null;

export interface NewRecord {
  /** By default 0. */
  partition?: number;
  timestamp?: number;
  key?: Data;
  value?: Data;
  headers?: { name: string; value: Data }[];
}

export interface ExactRecord<Bytes = Buffer> {
  partition: number;
  offset: number;
  timestamp: number;
  timestampType: "CreateTime" | "LogAppendTime";
  key: Bytes | null;
  value: Bytes | null;
  headers: { name: string; value: Bytes | null }[];
}

export type Codec = "none" | "gzip" | "snappy" | "lz4" | "zstd";

export interface Commit {
  topic: string;
  partition: number;
  offset: number;
  metadata?: string;
}

export interface Group {
  kind: string;
  state: string;
  members: { id: string; clientId: string; assignment: string[] }[];
}

export interface Consumer {
  kind: "classic" | "consumer" | "share" | "assigned";
  group: string;
  topics: string[];
  /** Joins, but neither reads nor commits. */
  paused?: boolean;
  properties?: Record<string, string>;
}

export interface Move {
  topic: string;
  partition: number;
  /** The target, or null to cancel. */
  replicas: number[] | null;
}

export interface MoveInFlight extends Move {
  replicas: number[];
  adding: number[];
  removing: number[];
}

export type Resource = { topic: string } | { broker: number } | "cluster";

/**
 * Arranges and reads the cluster's state through Kafka's own Java client. A write returns once
 * every broker shows it. `call` reaches any route of `witness/Witness.java`.
 */
export class Witness {
  private readonly clients = new Set<string>();

  constructor(private readonly url: string) {}

  createTopic(name: string, options: TopicOptions = {}) {
    return this.call("topics/create", { topics: [{ name, ...options }] });
  }

  deleteTopic(topic: string) {
    return this.call("topics/delete", { topic });
  }

  topics() {
    return this.call<string[]>("topics/list");
  }

  topic(topic: string) {
    return this.call<Topic>("topics/describe", { topic });
  }

  /** Appends `count` records to each of the partitions, by default all. */
  produce(topic: string, count: number, options: { partitions?: number[]; size?: number } = {}) {
    return this.call("records/produce", { topic, count, ...options });
  }

  /** Appends one record for each timestamp, in that order. */
  produceAt(topic: string, partition: number, timestamps: number[]) {
    const records = timestamps.map((timestamp) => ({ partition, timestamp, key: "k", value: "v" }));
    return this.call("records/produce", { topic, records });
  }

  /** Appends exactly these records, and gives their offsets. */
  write(topic: string, records: NewRecord[], compression: Codec = "none") {
    return this.call<number[]>("exact/write", { topic, records: records.map(encoded), compression });
  }

  /** Appends them in a transaction, which stays open until it is committed or aborted. */
  async begin(topic: string, records: NewRecord[], compression: Codec = "none") {
    const id = await this.call<string>("exact/begin", { topic, records: records.map(encoded), compression });
    const end = (commit: boolean) => this.call("transactions/end", { id, commit });
    return { commit: () => end(true), abort: () => end(false) };
  }

  /** Every record of a partition, byte for byte, as a consumer at this isolation level sees it. */
  async read(topic: string, partition: number, isolation: "committed" | "uncommitted" = "committed") {
    const committed = isolation === "committed";
    const records = await this.call<ExactRecord<string>[]>("exact/read", { topic, partition, committed });
    return records.map(decoded);
  }

  deleteRecords(topic: string, partition: number, before: number) {
    return this.call("records/delete", { topic, partition, before });
  }

  startOffsets(topic: string) {
    return this.call<number[]>("offsets/start", { topic });
  }

  endOffsets(topic: string) {
    return this.call<number[]>("offsets/end", { topic });
  }

  /** Commits `offsets` to partitions 0, 1, … of a topic, creating the group if need be. */
  commit(group: string, topic: string, offsets: number[], metadata = "") {
    const commits = offsets.map((offset, partition) => ({ topic, partition, offset, metadata }));
    return this.call("groups/commit", { group, commits });
  }

  commits(group: string) {
    return this.call<Commit[]>("groups/commits", { group });
  }

  /** A group's commit on each partition of a topic. */
  committed(group: string, topic: string) {
    return this.call<(number | null)[]>("groups/committed", { group, topic });
  }

  group(group: string) {
    return this.call<Group | null>("groups/describe", { group });
  }

  /** Gives the client id once it has joined. It runs until `stop`, or the end of the test. */
  async startConsumer(consumer: Consumer) {
    const id = await this.call<string>("consumers/start", consumer);
    this.clients.add(id);
    return id;
  }

  async stop(id: string) {
    this.clients.delete(id);
    await this.call("clients/stop", { id });
  }

  async stopClients() {
    await Promise.all([...this.clients].map((id) => this.stop(id)));
  }

  startMoves(moves: Move[]) {
    return this.call("moves/start", { moves });
  }

  /** Starts moves that a throttle on their topics and leaders keeps in flight. */
  stallMoves(moves: Move[]) {
    return this.call("moves/stall", { moves });
  }

  moves() {
    return this.call<MoveInFlight[]>("moves/list");
  }

  /** Cancels every move and removes every throttle. */
  clearMoves() {
    return this.call("moves/clear");
  }

  /** Each partition's replicas. */
  async assignment(topic: string) {
    return (await this.topic(topic)).partitions.map((partition) => partition.replicas);
  }

  /** A replica that is moving between disks is listed twice, the second time as `future`. */
  logDirs(topic: string) {
    return this.call<{ broker: number; dir: string; future: boolean }[]>("log-dirs/replicas", { topic });
  }

  /** Only what has been set on this very resource. */
  overrides(resource: Resource) {
    return this.call<Record<string, string>>("configs/overrides", { resource });
  }

  /** A null value deletes its key. */
  alterConfigs(resource: Resource, changes: Record<string, string | null>) {
    return this.call("configs/alter", { resource, changes });
  }

  async call<Reply = null>(route: string, request: object = {}): Promise<Reply> {
    const response = await fetch(`${this.url}/${route}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(request),
    });
    if (!response.ok) throw new Error(`the witness's ${route} failed: ${await response.text()}`);
    return (await response.json()) as Reply;
  }
}

function encoded({ key, value, headers = [], ...rest }: NewRecord) {
  const base64 = (data: Data = null) => (data === null ? null : Buffer.from(data).toString("base64"));
  return {
    ...rest,
    key: base64(key),
    value: base64(value),
    headers: headers.map(({ name, value }) => ({ name, value: base64(value) })),
  };
}

function decoded({ key, value, headers, ...rest }: ExactRecord<string>): ExactRecord {
  const bytes = (text: string | null) => (text === null ? null : Buffer.from(text, "base64"));
  return {
    ...rest,
    key: bytes(key),
    value: bytes(value),
    headers: headers.map(({ name, value }) => ({ name, value: bytes(value) })),
  };
}
