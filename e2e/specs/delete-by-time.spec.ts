import { expect, test } from "../support";
import {
  CLUSTER, amount, apply, button, choose, confirm, download, expectColumn, field, form, link, review,
  stock, unique,
} from "./helpers";

const HOUR = 3_600_000;

test.use({ timezoneId: "America/New_York", permissions: ["clipboard-read", "clipboard-write"] });

test("one instant gives one offset, in whichever zone it is entered", async ({ page, witness }) => {
  const topic = await stock(page, witness, unique("zones"), { partitions: 1, records: 0, configs: { "retention.ms": "-1" } });
  const instant = Date.parse("2025-07-01T16:00:00Z");
  await witness.produceAt(topic, 0, [-5 * HOUR, -HOUR, -1, 0, 1, HOUR, 6 * HOUR].map((by) => instant + by));
  await page.goto(form("delete-records", { topics: topic }));
  await choose(page, "Before a time");
  await expect(field(page, "Zone")).toHaveValue("America/New_York");

  const spellings = [
    ["2025-07-01 12:00", "America/New_York"],
    ["2025-07-01 16:00:00", "UTC"],
    ["2025-07-01T21:30:00.000", "+05:30"],
    ["2025-07-01T16:00:00Z", "Asia/Tokyo"],
  ] as const;
  for (const [time, zone] of spellings) {
    await field(page, "Time").fill(time);
    await field(page, "Zone").fill(zone);
    await expect(page.getByText("2025-07-01T16:00:00.000Z")).toBeVisible();
    await review(page);
    await expectColumn(page, "Partitions", "New start", ["3"]);
    await expect(page.locator(".facts").getByText("2025-07-01 12:00:00 EDT")).toBeVisible();
    await button(page, "Back").click();
  }
  await review(page);
  await confirm(page, topic);
  await apply(page, "Delete 3 records");
  expect(await witness.startOffsets(topic)).toEqual([3]);
});

test("records older than a duration go, and the review gives the same as commands", async ({ page, witness }) => {
  const topic = await stock(page, witness, unique("aged"), { partitions: 1, records: 0 });
  await witness.produceAt(topic, 0, [9, 5, 1, 8].map((hours) => Date.now() - hours * HOUR));
  await page.goto(form("delete-records", { topics: topic }));
  await choose(page, "Older than");
  await amount(page, "Age", 3, "hours");
  await review(page);

  await page.getByText("The same from the command line").click();
  const copied = async (name: string) => {
    await button(page, name).click();
    return page.evaluate(() => navigator.clipboard.readText());
  };
  expect(await copied("Copy Weir's command")).toMatch(/^weir delete-records .*--older-than/s);
  expect(await copied("Copy Kafka's commands")).toMatch(/kafka-delete-records.*--offset-json-file/s);
  const file: unknown = JSON.parse(await download(page, /^Download .*\.json$/));
  expect(file).toMatchObject({ partitions: [{ topic, partition: 0, offset: 2 }] });

  await confirm(page, topic);
  await apply(page, "Delete 2 records");
  expect(await witness.startOffsets(topic)).toEqual([2]);
  await expect(button(page, "Undo")).toHaveCount(0);
});

test("a topic's offsets are looked up at a time", async ({ page, witness }) => {
  const topic = await stock(page, witness, unique("lookup"), { partitions: 2, records: 0, configs: { "retention.ms": "-1" } });
  const instant = Date.parse("2025-01-15T17:00:00Z");
  await witness.produceAt(topic, 0, [instant - HOUR, instant + HOUR]);
  await witness.produceAt(topic, 1, [instant - HOUR]);
  await page.goto(`${CLUSTER}/topics/${topic}`);
  await link(page, "Look up offsets").click();
  await field(page, "Time").fill("2025-01-15 12:00");
  await button(page, "Look up").click();
  await expectColumn(page, "Offsets", "Offset", ["1", "no such record"]);
  await expectColumn(page, "Offsets", "Record's timestamp", ["2025-01-15 13:00:00 EST", "–"]);

  await choose(page, "Latest");
  await expect(page.getByRole("table"), "an answer to other fields").toHaveCount(0);
  await button(page, "Look up").click();
  await expectColumn(page, "Offsets", "Offset", (await witness.endOffsets(topic)).map(String));
});
