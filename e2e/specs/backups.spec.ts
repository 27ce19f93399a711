import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { checkAccessibility, checkTwoLooks, expect, type Witness } from "../support";
import {
  CLUSTER, apply, button, confirm, expectColumn, field, form, link, review, table, unique,
} from "./helpers";
import { test } from "./team";

const MINUTE = 60_000;

/** All that a restore must keep: everything but the offsets. */
async function contents(witness: Witness, topic: string) {
  const partitions = await Promise.all([0, 1].map((partition) => witness.read(topic, partition)));
  return partitions.map((records) => records.map((record) => ({ ...record, offset: undefined })));
}

test("deletes with a backup and undoes it, byte for byte", async ({ page, witness }) => {
  const [topic, copy, then] = [unique("ledger"), unique("ledger-copy"), Date.now() - 60 * MINUTE];
  await Promise.all([topic, copy].map((name) => witness.createTopic(name, { partitions: 2, replicationFactor: 1 })));
  const everyByte = Uint8Array.from({ length: 256 }, (_, byte) => byte);
  const headers = [{ name: "trace", value: everyByte }, { name: "trace", value: null }, { name: "größe", value: "" }];
  await witness.write(topic, [
    { key: everyByte, value: randomBytes(200_000), headers, timestamp: then },
    { key: "tombstone", value: null, timestamp: then - MINUTE },
    { key: "", value: "", timestamp: then + 1 },
    { key: null, value: '{"cents": 9007199254740993}', timestamp: then + 2 },
  ], "zstd");
  await (await witness.begin(topic, [{ partition: 1, value: "aborted" }])).abort();
  await (await witness.begin(topic, [{ partition: 1, key: "注文", value: "committed" }])).commit();
  await expect.poll(() => witness.endOffsets(topic), "both transactions have their markers").toEqual([4, 4]);
  const before = await contents(witness, topic);
  expect(before.map((records) => records.length)).toEqual([4, 1]);

  await test.step("the review offers a backup, which is off until chosen", async () => {
    await page.goto(form("delete-records", { topics: topic }));
    await review(page);
    const backUp = page.getByRole("switch", { name: "Back up first" });
    await expect(backUp).not.toBeChecked();
    await expect(page.getByText(/^about 19\d\.\d KiB$/)).toBeVisible();
    await backUp.click();
    await expect(backUp).toBeChecked();
    await expect(page.getByText("The records are not erased")).toBeVisible();
    await confirm(page, topic);
    await apply(page, "Back up and delete 8 records");
    expect(await contents(witness, topic)).toEqual([[], []]);
    await checkTwoLooks(page);
  });
  const deletion = page.url();

  await test.step("undo restores every byte, and nothing that was aborted", async () => {
    await button(page, "Undo").click();
    await expectColumn(page, "Records", "Old offsets", ["0 – 3", "0 – 3"]);
    await expectColumn(page, "Records", "To restore", ["4", "1"]);
    await expect(page.getByText("Consumers will see them again")).toBeVisible();
    await checkAccessibility(page);
    await apply(page, "Restore 5 records");
    await expectColumn(page, "Records", "Read back", ["4", "1"]);
    expect(await contents(witness, topic)).toEqual(before);
  });

  await test.step("so does a restore to another topic", async () => {
    await page.goto(deletion);
    await link(page, "Restore to another topic").click();
    await expect(button(page, new RegExp(`^5 records of ${topic}, `))).toBeVisible();
    await field(page, "Topic").fill(copy);
    await review(page);
    await apply(page, "Restore 5 records");
    expect(await contents(witness, copy)).toEqual(before);
  });

  await test.step("the backup is listed, downloaded and deleted", async () => {
    await page.goto(deletion);
    await link(page, "See the backup").click();
    await expectColumn(page, "Backups", "Records", ["5"]);
    await expectColumn(page, "Backups", "Expires", [expect.stringMatching(/^in \d+ d /)]);
    const [file] = await Promise.all([page.waitForEvent("download"), link(page, "Download").click()]);
    const names = execFileSync("tar", ["-tf", await file.path()], { encoding: "utf8" }).trim().split("\n");
    expect(names, "a manifest, and a file for each partition").toHaveLength(3);

    await button(page, "Delete").dblclick();
    await checkTwoLooks(page);
    await expect(table(page, "Backups"), "a double click is no confirmation").toContainText(topic);
    await button(page, "Delete for good").click();
    await page.mouse.move(0, 0);
    await expect(page.getByText("No backup matches")).toBeVisible();
  });
});

test("a restore over a compacted topic's newer values waits for its risk to be ticked", async ({ page, witness }) => {
  const [topic, compacted, layout] = [unique("prices"), unique("prices-now"), { partitions: 1, replicationFactor: 1 }];
  await witness.createTopic(topic, layout);
  await witness.createTopic(compacted, { ...layout, configs: { "cleanup.policy": "compact" } });
  await witness.write(topic, [{ key: "tea", value: "old" }]);
  await witness.write(compacted, [{ key: "tea", value: "new" }]);
  await page.goto(form("delete-records", { topics: topic }));
  await review(page);
  await page.getByRole("switch", { name: "Back up first" }).click();
  await expect(page.getByText("The records are not erased")).toBeVisible();
  await confirm(page, topic);
  await apply(page, "Back up and delete 1 record");

  await link(page, "Restore to another topic").click();
  await expect(button(page, new RegExp(`^1 record of ${topic}, `))).toBeVisible();
  await field(page, "Topic").fill(compacted);
  await review(page);
  await expect(button(page, "Nothing to apply")).toBeDisabled();
  await page.getByRole("checkbox", { name: "newer-records" }).press("Space");
  await apply(page, "Restore 1 record");
  expect(await witness.endOffsets(compacted)).toEqual([2]);
});

test("the list of backups says when it is empty, and when it is forbidden", async ({ team }) => {
  const console = await team();
  const [admin, billing] = await Promise.all([console.as("admin"), console.as("billing")]);
  await Promise.all([admin, billing].map((page) => page.goto(`${CLUSTER}/backups`)));
  await expect(admin.getByText("This cluster has no backups")).toBeVisible();
  await expect(billing.getByRole("main").getByText(/read-records/)).toBeVisible();
  await expect(table(billing, "Backups")).toHaveCount(0);
});
