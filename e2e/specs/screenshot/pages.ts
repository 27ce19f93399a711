// What can be looked at.

import { expect, test } from "../../support";
import { CLUSTER, button, stock, table, unique } from "../helpers";
import { open, tab } from "../records";
import { shoot } from "./camera";

const PAGES = {
  overview: "",
  topics: "/topics",
  "topics-none-found": "/topics?search=nothing",
  topic: "/topics/orders",
  "topic-groups": "/topics/orders?tab=groups",
  "topic-history": "/topics/refunds?tab=history",
  "topic-settings": "/topics/orders?tab=settings",
  groups: "/groups",
  group: "/groups/billing",
  "group-stuck": "/groups/refund-worker",
  "group-members": "/groups/notifications?tab=members",
  moves: "/moves",
  "moves-between-disks": "/moves?tab=between+disks",
  nowhere: "/nowhere",
};

test("lists and details", async ({ page }) => {
  for (const [name, path] of Object.entries(PAGES)) {
    await page.goto(CLUSTER + path);
    await shoot(page, name);
  }
  await page.keyboard.press("Control+k");
  await page.keyboard.type("re");
  await expect(page.getByRole("dialog")).toContainText("refund-worker");
  await shoot(page, "palette");

  await page.goto(`${CLUSTER}/offsets?topics=orders&at=newest`);
  await button(page, "Look up").click();
  await expect(table(page, "Offsets")).toBeVisible();
  await shoot(page, "offsets");
});

test("records", async ({ page, witness }) => {
  await page.goto(tab("customers"));
  await expect(table(page, "Records")).toContainText("tombstone");
  await shoot(page, "records");
  await open(page, "Records", 299);
  await shoot(page, "record-with-schema");

  const topic = await stock(page, witness, unique("unregistered"), { partitions: 1, records: 0 });
  await witness.write(topic, [{ key: "cus-1001", value: Uint8Array.of(0, 0, 0, 3, 231, 16, 99, 117, 115) }]);
  await page.goto(tab(topic));
  await open(page, "Records", 0);
  await shoot(page, "record-not-decoded");
  await witness.deleteTopic(topic);
});

test("charts", async ({ page }) => {
  await page.goto(`${CLUSTER}/groups/ledger?tab=history`);
  await page.getByRole("slider").press("PageDown");
  await page.keyboard.press("Enter");
  await shoot(page, "chart-moment");
  await button(page, "Zoom in").click();
  await shoot(page, "chart-zoomed");
  await button(page, "Earlier").click();
  await expect(button(page, "Later")).toBeEnabled();
  await shoot(page, "chart-earlier");
});
