import { checkEveryLook, expect, test } from "../support";
import {
  CLUSTER, apply, button, confirm, form, heading, review, stalledMove, stock, table, unique,
} from "./helpers";

test.slow();

test("every page", async ({ page, witness }) => {
  await stalledMove(witness);
  const pages = [
    "", "/topics", "/topics/clickstream", "/topics/orders?tab=groups", "/topics/orders?tab=settings",
    "/groups", "/groups/fulfilment", "/groups/fulfilment?tab=members", "/moves", "/moves?tab=between+disks",
    "/activity", "/nowhere",
  ];
  for (const path of pages) {
    await page.goto(CLUSTER + path);
    await expect(page.getByRole("banner")).toBeVisible();
    await checkEveryLook(page);
  }
  await page.keyboard.press("Control+k");
  await expect(page.getByRole("dialog")).toBeVisible();
  await checkEveryLook(page);

  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "Cancel all moves" }).click();
  await expect(table(page, "Replicas")).toBeVisible();
  await checkEveryLook(page);
});

test("every form, with a fault in it", async ({ page }) => {
  const forms = [
    form("delete-records", { topics: "orders", mode: "offset" }),
    form("delete-records", { topics: "orders", mode: "each" }),
    form("delete-records", { mode: "file" }),
    form("delete-records", { topics: "inventory", method: "retention", deadline: "0" }),
    form("reset-offsets", { group: "fulfilment", to: "time", when: "empty", "added groups": '["billing"]' }),
    form("create-topic"),
    form("generate-moves"),
    form("start-moves"),
  ];
  for (const path of forms) {
    await page.goto(path);
    await button(page, "Review").click();
    await expect(page.getByRole("alert")).toBeVisible();
    await checkEveryLook(page);
  }
});

test("a review with every kind of note, and its result", async ({ page, witness }) => {
  const topic = await stock(page, witness, unique("a-rather-long-name.".repeat(8)));
  await witness.commit(unique("stopped"), topic, [10, 20, 30]);
  await witness.startConsumer({ kind: "classic", group: unique("live"), topics: [topic], paused: true });
  await page.goto(form("delete-records", { topics: `${topic}, inventory` }));
  await review(page);
  await page.getByRole("checkbox", { name: "unread-records" }).check();
  await confirm(page, "default");
  await checkEveryLook(page);
  await apply(page, "Delete 300 records", "partial");
  await checkEveryLook(page);

  await page.goto(form("reset-offsets", { group: "analytics", scope: "all" }));
  await review(page);
  await expect(heading(page)).toHaveText("Reset offsets of analytics");
  await checkEveryLook(page);
});

test("a review of moves with its commands, and offsets that were looked up", async ({ page }) => {
  await page.goto(form("generate-moves", { purpose: "drain", brokers: "3", throttle: "5" }));
  await review(page);
  await page.getByText("The same from the command line").click();
  await expect(button(page, "Copy Weir's command")).toBeVisible();
  await checkEveryLook(page);

  await page.goto(`${CLUSTER}/offsets?topics=orders&at=newest`);
  await button(page, "Look up").click();
  await expect(table(page, "Offsets")).toBeVisible();
  await checkEveryLook(page);
});
