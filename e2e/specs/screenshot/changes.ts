// Every form, and each kind of review and result.

import { expect, test } from "../../support";
import { CLUSTER, apply, button, confirm, expectVerdict, form, review, stock, unique } from "../helpers";
import { shoot } from "./camera";

const FORMS = [
  "restore-records", "delete-topics", "create-topic", "delete-offsets", "delete-groups", "generate-moves",
  "start-moves", "cancel-moves", "throttle-moves", "clear-throttles", "elect-leaders",
];

const REVIEWS = {
  deletion: form("delete-records", { topics: "payments, inventory" }),
  "topic-deletion": form("delete-topics", { topics: "orders" }),
  reset: form("reset-offsets", { group: "billing", topics: "payments", to: "shift", shift: "-1500" }),
  "refused-reset": form("reset-offsets", { group: "fulfilment", scope: "all" }),
  drain: form("generate-moves", { purpose: "drain", brokers: "3", throttle: "5" }),
  "cancel-all": form("cancel-moves", { which: "all" }),
  nothing: form("elect-leaders"),
};

test("forms", async ({ page }) => {
  for (const slug of FORMS) {
    await page.goto(form(slug));
    await shoot(page, `form-${slug}`);
  }
  await page.goto(form("delete-records", { topics: "orders" }));
  await expect(page.getByText("recommended")).toBeVisible();
  await shoot(page, "form-delete-records");
  await page.goto(form("reset-offsets", { group: "fulfilment", to: "time" }));
  await button(page, "Review").click();
  await shoot(page, "form-reset-offsets-with-a-fault");
});

test("reviews", async ({ page }) => {
  for (const [name, path] of Object.entries(REVIEWS)) {
    await page.goto(path);
    await review(page);
    if (name === "reset") await page.getByText("The same from the command line").click();
    await shoot(page, `review-${name}`);
  }
});

test("results", async ({ page, witness }) => {
  const topic = await stock(page, witness, unique("receipts"), { records: 0 });
  await witness.produce(topic, 40_000, { size: 1000 });
  await page.goto(form("delete-records", { topics: topic }));
  await review(page);
  await page.getByRole("switch", { name: "Back up first" }).click();
  await expect(page.getByRole("switch")).toBeChecked();
  await confirm(page, topic);
  await button(page, /^Back up and delete/).click();
  await expect(page.getByRole("status")).toContainText("succeeded", { timeout: 120_000 });
  await shoot(page, "result-deletion");

  await button(page, "Undo").click();
  await expect(page).toHaveURL(/\/plans\//);
  await shoot(page, "review-undo");
  // The page is held at the first progress that it shows.
  const progress = page.getByRole("progressbar", { name: "Restoring" });
  await page.route("**/apply?*", (route) => route.continue({ url: route.request().url().replace("wait=1", "wait=0") }));
  await page.route("**/api/v1/runs/*", async (route) => {
    if (!(await progress.isVisible())) await route.continue();
  });
  await button(page, /^Restore [\d,]+ records$/).click();
  await expect(progress).toBeVisible({ timeout: 60_000 });
  await shoot(page, "result-restoring");
  await page.unrouteAll();
  await page.reload();
  await expectVerdict(page, "succeeded");

  await page.goto(form("delete-records", { topics: `${topic}, inventory` }));
  await review(page);
  await confirm(page, "default");
  await apply(page, /^Delete [\d,]+ records$/, "partial");
  await shoot(page, "result-partial");

  await page.goto(form("reset-offsets", { group: "fulfilment", scope: "all", when: "empty" }));
  await review(page);
  await page.getByRole("form", { name: "Apply" }).getByRole("button").last().click();
  await expect(button(page, "Withdraw")).toBeVisible();
  await shoot(page, "result-waiting");
  await button(page, "Withdraw").click();

  for (const name of ["activity", "backups"]) {
    await page.goto(`${CLUSTER}/${name}`);
    await shoot(page, name);
  }
  await witness.deleteTopic(topic);
});
