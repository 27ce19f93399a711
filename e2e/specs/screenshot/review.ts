import { join } from "node:path";
import { expect, test } from "../../support";
import { button, confirm, form, review } from "../helpers";

test("a review of deleting the demo's older orders", async ({ page }) => {
  await page.goto(form("delete-records", { topics: "orders", mode: "offset", offset: "3200" }));
  await review(page);
  await confirm(page, "orders");
  await expect(button(page, /^Delete [\d,]+ records$/)).toBeEnabled();
  await page.evaluate(() => scrollTo(0, 0));
  await page.screenshot({ path: join(import.meta.dirname, "../../../docs/images/review.png") });
});
