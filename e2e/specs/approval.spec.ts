import { readFile } from "node:fs/promises";
import type { Page } from "@playwright/test";
import { checkTwoLooks, expect } from "../support";
import {
  apply, button, column, confirm, expectColumn, field, form, heading, link, review, table, unique,
} from "./helpers";
import { approval, menuEntry, test } from "./team";

async function ask(page: Page, reason: string) {
  await field(page, "Reason").fill(reason);
  await button(page, "Ask for approval").click();
  await expect(approval(page)).toContainText("Waiting for approval");
}

async function exported(page: Page, name: string) {
  const [file] = await Promise.all([page.waitForEvent("download"), link(page, name).click()]);
  return readFile(await file.path(), "utf8");
}

test("a plan goes from its author through approval to the audit trail", async ({ team, witness }) => {
  test.slow();
  const [topic, reason] = [unique("to-approve"), "Test orders <b>reached</b> production"];
  await witness.createTopic(topic, { partitions: 2, replicationFactor: 1 });
  await witness.produce(topic, 50);
  await witness.startConsumer({ kind: "classic", group: unique("live"), topics: [topic], paused: true });
  const console = await team();
  const [author, approver, admin] = await Promise.all([console.as("operator"), console.as("approver"), console.as("admin")]);

  await approver.goto("/approvals");
  await expect(approver.getByText("Nothing waits for you")).toBeVisible();
  await author.goto(form("delete-records", { topics: topic }));
  await review(author);
  await expect(author.getByRole("main").getByText("production")).toBeVisible();
  await expect(author.getByText("Apply without approval")).toHaveCount(0);
  await author.getByRole("checkbox", { name: "unread-records" }).check();
  await confirm(author, topic);
  await expect(button(author, "Ask for approval"), "without a reason").toBeDisabled();
  await expect(table(author, "Boundary records")).toContainText("value-49");
  await ask(author, reason);
  await expect(approval(author)).toContainText(author.url());
  await expect(button(author, "Approve")).toHaveCount(0);
  await checkTwoLooks(author);

  await expect(menuEntry(approver, "Approvals")).toHaveText("Approvals1");
  await expect(table(approver, "For you")).toContainText(reason);
  await checkTwoLooks(approver);
  await link(approver, `Delete records from ${topic}`).click();
  await expect(approval(approver)).toContainText(reason);
  await expect(approver.getByText("Accepted by the author")).toBeVisible();
  await expect(approver.getByRole("checkbox")).toHaveCount(0);
  await expect(table(approver, "Boundary records")).toContainText("value-49");
  await field(approver, "Comment").fill("Checked with the shop");
  await button(approver, "Approve").click();

  await expect(approval(author)).toContainText(/approver approved.*Checked with the shop/);
  expect(await witness.startOffsets(topic), "approving applies nothing").toEqual([0, 0]);
  await confirm(author, topic);
  await apply(author, "Delete 100 records");
  expect(await witness.startOffsets(topic)).toEqual([50, 50]);
  await expect(approval(author)).toContainText(new RegExp(`${reason}.*approver approved`));
  await expect(link(approver, "See the result")).toBeVisible();

  await admin.goto("/audit");
  await admin.getByRole("searchbox").fill(topic);
  await expectColumn(admin, "Audit trail", "Event", [
    "finished", "started", "approved", "records read", "approval requested", "records read",
  ]);
  await expectColumn(admin, "Audit trail", "Person", [
    "operator", "operator", "approver", "approver", "operator", "operator",
  ]);
  await checkTwoLooks(admin);
  const lines = (await exported(admin, "Export JSON Lines")).trim().split("\n");
  const events = lines.map((line) => (JSON.parse(line) as { event: string }).event);
  expect(events.sort()).toEqual(["approval-requested", "approved", "finished", "records-read", "records-read", "started"]);

  await admin.getByRole("combobox", { name: "Event" }).selectOption("approved");
  await admin.getByLabel("From", { exact: true }).fill("2100-01-02T03:04");
  await expect(admin.getByText("No entry matches")).toBeVisible();
  await admin.reload();
  await expect(admin.getByLabel("From", { exact: true })).toHaveValue("2100-01-02T03:04");
  await admin.getByLabel("From", { exact: true }).fill("2020-01-02T03:04");
  await expectColumn(admin, "Audit trail", "Person", ["approver"]);
  const [, ...rows] = (await exported(admin, "Export CSV")).trim().split("\n");
  const cut = (partition: number) => new RegExp(`approver.*Checked with the shop.*${topic}-${partition},.*,0,50,`);
  expect(rows).toEqual([expect.stringMatching(cut(0)), expect.stringMatching(cut(1))]);
  await link(admin, "Plan").click();
  await link(admin, "See the result").click();
  await expect(admin).toHaveURL(author.url());
});

test("a plan is withdrawn, rejected, and then applied by breaking the glass", async ({ team, witness }) => {
  const [topic, group] = [unique("urgent"), unique("reader")];
  await witness.createTopic(topic, { partitions: 1, replicationFactor: 1 });
  await witness.produce(topic, 20);
  await witness.commit(group, topic, [15]);
  const console = await team();
  const [admin, approver] = await Promise.all([console.as("admin"), console.as("approver")]);

  await admin.goto(form("reset-offsets", { group, scope: "all" }));
  await review(admin);
  await ask(admin, "A first try");
  await button(admin, "Withdraw").click();
  await expect(admin.getByText("This plan was withdrawn")).toBeVisible();
  await button(admin, "Review again").click();
  await ask(admin, "A second try");

  await approver.goto(admin.url());
  await field(approver, "Comment").fill("Not during the sale");
  await button(approver, "Reject").click();
  await expect(approval(admin)).toContainText(/Rejected.*Not during the sale/);
  await expect(button(admin, "Reset 1 partition")).toBeDisabled();
  await expect(admin.getByText("Apply without approval")).toHaveCount(0);

  await button(admin, "Review again").click();
  await admin.getByText("Apply without approval").click();
  await expect(button(admin, "Reset 1 partition without approval")).toBeDisabled();
  await field(admin, "Reason for not waiting").fill("The shop is down");
  await checkTwoLooks(admin);
  expect(await witness.committed(group, topic)).toEqual([15]);
  await apply(admin, "Reset 1 partition without approval");
  expect(await witness.committed(group, topic)).toEqual([0]);
  await expect(admin.getByText("Applied without the approval that it needed: The shop is down")).toBeVisible();

  await approver.goto("/audit");
  await expect(approver.getByText("Your roles lack the right read-audit")).toBeVisible();
  await admin.goto("/audit?event=broke-glass");
  await expect(heading(admin)).toHaveText("Audit trail");
  await expect.poll(() => column(admin, "Audit trail", "What")).toEqual([expect.stringContaining("The shop is down")]);
});
