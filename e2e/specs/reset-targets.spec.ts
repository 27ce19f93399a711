import type { Page } from "@playwright/test";
import { expect, test, type Witness } from "../support";
import {
  CLUSTER, amount, apply, button, choose, download, expectColumn, expectVerdict, field, form, heading,
  link, listed, review, stock, unique, upload,
} from "./helpers";

const HOUR = 3_600_000;

/** A topic of two partitions, and a stopped group at 40 on both. */
async function stoppedGroup(page: Page, witness: Witness) {
  const [topic, group] = [await stock(page, witness, unique("read"), { partitions: 2 }), unique("group")];
  await witness.commit(group, topic, [40, 40], "kept");
  return { topic, group };
}

test("every target puts the group where it says", async ({ page, witness }) => {
  const topic = await stock(page, witness, unique("targets"), { partitions: 2, records: 0 });
  const [group, source, now] = [unique("aimed"), unique("source"), Date.now()];
  const times = [9, 8, 7, 6, 5, 4, 3, 2, 1].map((hours) => now - hours * HOUR);
  for (const partition of [0, 1]) await witness.produceAt(topic, partition, times);
  await witness.commit(group, topic, [1]);
  await witness.commit(source, topic, [8, 2]);

  const fill = (name: string, text: string) => () => field(page, name).fill(text);
  const targets: [string, () => Promise<void>, number[]][] = [
    ["Current", () => Promise.resolve(), [1, 9]],
    ["An offset", fill("Offset", "4"), [4, 4]],
    ["An offset for each partition", fill(`Offset for ${topic} partition 1`, "6"), [4, 6]],
    ["A time", fill("Time", new Date(now - 7 * HOUR).toISOString()), [2, 2]],
    ["A while ago", () => amount(page, "How long ago", 150, "minutes"), [7, 7]],
    ["Another group's position", fill("Copy from", source), [8, 2]],
    ["From a CSV file", fill("CSV", `${topic},0,3`), [3, 2]],
  ];
  for (const [target, enter, expected] of targets) {
    await page.goto(form("reset-offsets", { group, topics: topic }));
    await choose(page, target);
    await enter();
    await review(page);
    await apply(page, /^Reset \d partitions?$/);
    expect(await witness.committed(group, topic), target).toEqual(expected);
  }
});

test("exported offsets are Kafka's CSV, and bring the group back", async ({ page, witness }) => {
  const { topic, group } = await stoppedGroup(page, witness);
  await page.goto(`${CLUSTER}/groups/${group}`);
  const csv = await download(page, "Export offsets");
  expect(csv).toBe(`${topic},0,40\n${topic},1,40\n`);

  await witness.commit(group, topic, [90, 10]);
  await link(page, "Reset offsets").click();
  await choose(page, "From a CSV file");
  await upload(page, Buffer.from(csv));
  await expect(field(page, "CSV")).toHaveValue(csv);
  await review(page);
  await apply(page, "Reset 2 partitions");
  expect(await witness.committed(group, topic)).toEqual([40, 40]);
});

test("several groups are reset together, and one click plans the way back", async ({ page, witness }) => {
  const { topic, group } = await stoppedGroup(page, witness);
  const other = unique("with, comma");
  await witness.commit(other, topic, [70]);
  const before = [await witness.commits(group), await witness.commits(other)];
  await page.goto(form("reset-offsets", { group, topics: topic }));
  await button(page, "Add another").click();
  await field(page, "Group").fill(other);
  await review(page);
  await apply(page, /^Reset 4 partitions/);
  for (const name of [group, other]) expect(await witness.committed(name, topic)).toEqual([0, 0]);

  await button(page, "Undo").click();
  await expect(heading(page)).toHaveText(/^Undo: Reset offsets of .* \(run \w+\)$/);
  await apply(page, /^Put back 4 partitions/);
  expect([await witness.commits(group), await witness.commits(other)]).toEqual(before);
});

test("a commit that puts the old position back shows on the open run", async ({ page, witness }) => {
  const { topic, group } = await stoppedGroup(page, witness);
  await page.goto(form("reset-offsets", { group, topics: topic }));
  await review(page);
  await apply(page, "Reset 2 partitions");
  await witness.commit(group, topic, [40, 40]);
  await expect(page.getByText("a commit put the old position back")).toBeVisible();
});

test("a refused reset offers to wait, and happens once the consumer stops", async ({ page, witness }) => {
  const { topic, group } = await stoppedGroup(page, witness);
  const client = await witness.startConsumer({ kind: "classic", group, topics: [topic], paused: true });
  await page.goto(form("reset-offsets", { group, topics: topic }));
  await review(page);
  await button(page, "Reset when empty").click();
  await apply(page, "Reset 2 partitions when empty", "waiting");
  expect(await witness.committed(group, topic)).toEqual([40, 40]);

  await witness.stop(client);
  await expectVerdict(page, "succeeded");
  expect(await witness.committed(group, topic)).toEqual([0, 0]);
  await expect(link(page, "See the reset itself")).toHaveAttribute("href", /\/runs\//);
  await link(page, "See the reset itself").click();
  await expect(heading(page)).toHaveText(`Reset offsets of ${group}`);
  await expectColumn(page, "Offsets", "Read back", ["0", "0"]);
});

test("a waiting reset is withdrawn", async ({ page, witness }) => {
  const { topic, group } = await stoppedGroup(page, witness);
  const client = await witness.startConsumer({ kind: "classic", group, topics: [topic], paused: true });
  await page.goto(form("reset-offsets", { group, topics: topic }));
  await choose(page, "When the group is empty");
  await amount(page, "Deadline", 3, "hours");
  await review(page);
  await expect(page.getByRole("note")).toContainText("gives up after 3 h");
  await apply(page, "Reset 2 partitions when empty", "waiting");
  await button(page, "Withdraw").click();
  await expectVerdict(page, "nothing done");
  await witness.stop(client);
  expect(await witness.committed(group, topic)).toEqual([40, 40]);
});

test("a group's offsets are deleted for one partition, and then groups by a pattern", async ({ page, witness }) => {
  const { topic, group } = await stoppedGroup(page, witness);
  const [twin, spared] = [`${group}-twin`, `${group}-spared`];
  for (const name of [spared, twin]) await witness.commit(name, topic, [5]);
  await page.goto(`${CLUSTER}/groups/${group}`);
  await link(page, "Delete offsets").click();
  await expect(field(page, "Topics")).toHaveValue(topic);
  await field(page, "Partitions").fill("1");
  await review(page);
  await apply(page, "Delete 1 commit");
  expect(await witness.committed(group, topic)).toEqual([40, null]);

  await listed(page, "groups", twin);
  await page.goto(`${CLUSTER}/groups`);
  await link(page, "Delete groups").click();
  await field(page, "Group").fill(`${group}*`);
  await button(page, "Add 3 groups").click();
  await button(page, `${spared} (remove)`).click();
  await review(page);
  await apply(page, "Delete 2 groups");
  expect([await witness.group(group), await witness.group(twin)]).toEqual([null, null]);
  expect(await witness.committed(spared, topic)).toEqual([5, null]);
});
