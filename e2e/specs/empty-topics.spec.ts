import { checkAccessibility, expect, test } from "../support";
import {
  CLUSTER, amount, apply, button, choose, confirm, expectColumn, expectVerdict, field, form, link,
  review, stock, tickBox, unique,
} from "./helpers";

test("a purge empties the topic and puts its retention back", async ({ page, witness }) => {
  const configs = { "retention.ms": "86400001" };
  const topic = await stock(page, witness, unique("purged"), { partitions: 2, configs });
  await page.goto(form("delete-records", { topics: topic }));
  await expect(page.getByRole("radio", { name: "Delete records" })).toHaveAccessibleDescription(/recommended/);
  await choose(page, "Purge by retention");
  await amount(page, "Deadline", 2, "hours");
  await review(page);
  await expect(page.getByRole("note")).toContainText("Weir waits at most 2 h");
  await confirm(page, topic);
  await apply(page, "Purge 200 records");
  expect(await witness.startOffsets(topic)).toEqual([100, 100]);
  expect(await witness.overrides({ topic })).toEqual(configs);
});

test("a waiting purge shows the start offsets advancing, and Abort ends it", async ({ page, witness }) => {
  const topic = await stock(page, witness, unique("waiting"), { partitions: 2 });
  // Retention cannot remove this record, nor its partition's others, for ten minutes.
  await witness.produceAt(topic, 1, [Date.now() + 600_000]);
  await page.goto(form("delete-records", { topics: topic, method: "retention" }));
  await review(page);
  await confirm(page, topic);
  await apply(page, "Purge 201 records", "waiting");
  await expectColumn(page, "Partitions", "Read back", ["100", "0"]);
  await expect(page.getByText("100 of 201 records gone")).toBeVisible();
  expect(await witness.overrides({ topic })).toHaveProperty(["retention.ms"]);
  await checkAccessibility(page);

  await button(page, "Abort").click();
  await expectVerdict(page, "partial");
  await expect(button(page, "Abort")).toHaveCount(0);
  expect(await witness.overrides({ topic })).toEqual({});
  expect(await witness.startOffsets(topic)).toEqual([100, 0]);
});

test("for a compacted topic the form recommends recreating, and a refused review offers it", async ({ page, witness }) => {
  const configs = { "cleanup.policy": "compact" };
  const topic = await stock(page, witness, unique("compacted"), { configs });
  const before = await witness.topic(topic);
  await page.goto(form("delete-records", { topics: topic }));
  const advice = { "Delete records": /compact alone/, "Purge by retention": /lacks delete/, "Delete and recreate": /recommended/ };
  for (const [name, words] of Object.entries(advice)) {
    await expect(page.getByRole("radio", { name })).toHaveAccessibleDescription(words);
  }
  await review(page);
  await expect(page.getByText("delete and recreate it; or set its policy"), "with no flag of the CLI").toBeVisible();
  await button(page, "Delete and recreate instead").click();
  await confirm(page, topic);
  await apply(page, "Recreate 1 topic");

  const after = await witness.topic(topic);
  expect(after.id).not.toBe(before.id);
  expect(after.partitions).toEqual(before.partitions);
  expect(await witness.endOffsets(topic)).toEqual([0, 0, 0]);
  expect(await witness.overrides({ topic })).toEqual(configs);
});

test("a topic that is being written is recreated in another shape", async ({ page, witness }) => {
  const topic = await stock(page, witness, unique("reshaped"));
  await page.goto(form("delete-records", { topics: topic }));
  await choose(page, "Delete and recreate");
  await field(page, "Partition count").fill("2");
  await field(page, "Replication factor").fill("3");
  await tickBox(page, "The topic is being written").check();
  await review(page);
  await page.getByRole("checkbox", { name: "live-writes" }).check();
  await witness.produce(topic, 1);
  await confirm(page, topic);
  await apply(page, "Recreate 1 topic");
  expect((await witness.assignment(topic)).map((replicas) => replicas.length)).toEqual([3, 3]);
  expect(await witness.endOffsets(topic)).toEqual([0, 0]);
});

test("a topic is created, and deleted from its page", async ({ page, witness }) => {
  const topic = unique("made");
  await page.goto(`${CLUSTER}/topics`);
  await link(page, "Create topic").click();
  await field(page, "Name").fill(topic);
  await field(page, "Partition count").fill("4");
  await field(page, "Replication factor").fill("2");
  await field(page, "Settings").fill("cleanup.policy = compact,delete\nretention.ms");
  await button(page, "Review").click();
  await expect(page.getByRole("alert")).toContainText('"retention.ms" is not key=value');
  await field(page, "Settings").fill("cleanup.policy = compact,delete\nretention.ms=5000\n");
  await review(page);
  await apply(page, `Create ${topic}`);
  expect((await witness.assignment(topic)).map((replicas) => replicas.length)).toEqual([2, 2, 2, 2]);
  expect(await witness.overrides({ topic })).toEqual({ "cleanup.policy": "compact,delete", "retention.ms": "5000" });

  await page.goto(`${CLUSTER}/topics/${topic}`);
  await link(page, "Delete topic").click();
  await review(page);
  await confirm(page, topic);
  await apply(page, "Delete 1 topic");
  await expect.poll(() => witness.topics()).not.toContain(topic);
});
