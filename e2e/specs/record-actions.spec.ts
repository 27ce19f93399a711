import { checkTwoLooks, demo, expect } from "../support";
import {
  CLUSTER, apply, button, confirm, expectColumn, expectVerdict, field, form, heading, review, table, unique,
} from "./helpers";
import { ONE_PARTITION, open, panel, range, reads, tab } from "./records";
import { test } from "./team";

const [BOUNDARY, PASSED, NEXT] = ["Boundary records", "Records passed over", "Next records"];

test("a poison record is found and skipped", async ({ page, witness, serve }) => {
  // The usual interval would take minutes to show that a group is stuck.
  const config = `[history]\ninterval_seconds = 1\n[[cluster]]\nname = "default"\nbootstrap_server = "${demo().bootstrap}"`;
  const [topic, group, bystander] = [unique("invoices"), unique("ledger"), unique("archive")];
  const invoice = (at: string) => ({ partition: 1, value: `{"invoice":${at},"total":${at === "14" ? '"NaN"' : "20"}}` });
  await witness.createTopic(topic, { partitions: 2, replicationFactor: 1 });
  await witness.write(topic, [{ value: '{"invoice":99,"total":5}' }, ...range(0, 19).map(invoice)]);
  await witness.commit(bystander, topic, [1, 20]);
  // Its commit stands at the start of the batch on which it fails.
  await witness.commit(group, topic, [1, 2]);
  const consumer = await witness.startConsumer({ kind: "consumer", group, topics: [topic], paused: true });
  const { origin } = await serve({ config, args: ["--no-auth"] });

  await page.goto(`${origin}${CLUSTER}/groups/${group}`);
  await expect(table(page, NEXT), "once it is seen to be stuck").toBeVisible({ timeout: 45_000 });
  await expectColumn(page, NEXT, "Offset", range(2, 6));
  await checkTwoLooks(page);
  await table(page, NEXT).getByRole("link", { name: `${topic}-1` }).first().click();
  await expectColumn(page, "Records", "Offset", range(2, 19));
  await field(page, "Containing").fill("nan");
  await button(page, "Search").click();
  await expectColumn(page, "Records", "Offset", ["14"]);
  await open(page, "Records", 14);
  await expect(panel(page).getByRole("combobox", { name: "Group" })).toHaveValue(group);
  await button(page, "Skip this record").click();

  await expect(heading(page)).toHaveText(`Skip record 14 of ${topic}-1 for ${group}`);
  await expectColumn(page, PASSED, "Offset", range(5, 14));
  await expectColumn(page, PASSED, "Effect", [...Array<string>(9).fill("also skipped"), "the one named"]);
  await button(page, "Older").click();
  await expectColumn(page, PASSED, "Offset", range(2, 4));
  await expect(button(page, "Older")).toBeDisabled();
  await button(page, /when empty$/).click();
  await expectColumn(page, BOUNDARY, "Value", ['{"invoice":15,"total":20}']);
  await checkTwoLooks(page);
  await apply(page, "Skip 13 records when empty", "waiting");
  expect(await witness.committed(group, topic)).toEqual([1, 2]);

  await witness.stop(consumer);
  await expectVerdict(page, "succeeded");
  expect(await witness.committed(group, topic)).toEqual([1, 15]);
  expect(await witness.committed(bystander, topic)).toEqual([1, 20]);
  expect(await witness.read(topic, 1), "a skip deletes nothing").toHaveLength(20);
});

test("a record leads to a skip, a reset and a deletion, each with its boundary", async ({ page, witness }) => {
  const [topic, group] = [unique("acted"), unique("reader")];
  await witness.createTopic(topic, ONE_PARTITION);
  await witness.produce(topic, 10);
  await witness.commit(group, topic, [7]);

  await page.goto(`${CLUSTER}/groups/${group}`);
  await button(page, NEXT).click();
  await table(page, NEXT).getByRole("row", { name: "value-7" }).getByRole("button", { name: "Skip" }).click();
  await expectColumn(page, PASSED, "Value", ["value-7"]);
  await apply(page, "Skip 1 record");
  expect(await witness.committed(group, topic)).toEqual([8]);

  await page.goto(tab(topic, { record: `${topic}:0:4` }));
  await button(page, "Resume a group here").click();
  await expectColumn(page, BOUNDARY, "Value", ["value-4"]);
  await expectColumn(page, BOUNDARY, "Side", ["first to read"]);
  await apply(page, "Reset 1 partition");
  expect(await witness.committed(group, topic)).toEqual([4]);

  await page.goBack();
  await button(page, "Delete everything before this").click();
  await expectColumn(page, BOUNDARY, "Value", ["value-3", "value-4"]);
  await expectColumn(page, BOUNDARY, "Side", ["last to go", "first to stay"]);
  await confirm(page, topic);
  await apply(page, "Delete 4 records");
  expect(await witness.startOffsets(topic)).toEqual([4]);
});

test("boundaries come a few at a time, after the review and without moving its button", async ({ page, witness }) => {
  const topic = unique("bounded");
  await witness.createTopic(topic, { partitions: 4, replicationFactor: 1 });
  await witness.produce(topic, 2);
  await page.setViewportSize({ width: 1440, height: 1600 });
  await page.goto(form("delete-records", { topics: topic }));
  const held = new Promise<() => Promise<void>>((resolve) => {
    void page.route("**/boundaries?*", (route) => resolve(() => route.continue()), { times: 1 });
  });
  await review(page);
  const place = await button(page, "Delete 8 records").boundingBox();
  await (await held)();
  await expectColumn(page, BOUNDARY, "Partition", [0, 0, 1, 1, 2, 2].map((at) => `${topic}-${at}`));
  expect(await button(page, "Delete 8 records").boundingBox()).toEqual(place);
  await button(page, "Next partitions").click();
  await expectColumn(page, BOUNDARY, "Value", ["value-1", "None: it is left empty"]);
  expect(await button(page, "Delete 8 records").boundingBox()).toEqual(place);
});

test("without the right no record is asked for, and with it alone none is acted on", async ({ team, witness }) => {
  const [topic, group] = [unique("charges"), unique("reader")];
  await witness.createTopic(topic, ONE_PARTITION);
  await witness.produce(topic, 3);
  await witness.commit(group, topic, [1]);
  const console = await team(`
[roles.readers]
users = ["newcomer"]
rights = ["read-records"]
[roles.charges]
users = ["billing"]
rights = ["delete-records"]
topics = ["charges-*"]
groups = ["billing"]`);
  const [viewer, billing, reader] = await Promise.all([
    console.as("viewer"), console.as("billing"), console.as("newcomer"),
  ]);
  const sent = [reads(viewer), reads(billing)];
  await viewer.goto(tab(topic, { record: `${topic}:0:1` }));
  await expect(viewer.getByText(`Your roles lack the right read-records on ${topic}.`)).toBeVisible();
  await viewer.goto(`${CLUSTER}/groups/${group}?next=${topic}:0`);
  await expect(viewer.getByText("Records are not shown.")).toBeVisible();
  await billing.goto(form("delete-records", { topics: topic }));
  await review(billing);
  await expect(billing.getByText("Records are not shown. Your roles lack the right read-records")).toBeVisible();
  expect(sent).toEqual([[], []]);

  await reader.goto(tab(topic));
  await table(reader, "Records").getByRole("link").first().click();
  for (const [name, right] of [
    ["Skip this record", "reset-offsets"],
    ["Resume a group here", "reset-offsets"],
    ["Delete everything before this", "delete-records"],
  ] as const) {
    await expect(button(reader, name)).toBeDisabled();
    await expect(button(reader, name)).toHaveAccessibleDescription(new RegExp(`lack the right ${right} on`));
  }
});
