// Does the benchmark's jobs through the page, as a person would. Only the waits count, not the typing.

import { connect } from "node:net";
import { createInterface } from "node:readline";
import { expect, type Locator, type Page, test } from "@playwright/test";
import { CLUSTER } from "../specs/helpers";
import { installStopwatch } from "./stopwatch";

interface Job {
  /** Under the cluster's, unless it begins with a slash. */
  address: string;
  /** For the form's file, if it takes one. */
  file: string;
  /** How the name of the button or link begins that leads to `table`, or else to a review. */
  press: string;
  table: string | null;
  applies: boolean;
}

const { url, token, port } = JSON.parse(process.env.WEIR_BENCH ?? "null") as { url: string; token: string; port: number };

test.use({ baseURL: `${url}${CLUSTER}/`, extraHTTPHeaders: { Authorization: `Bearer ${token}` } });

test("the jobs through the page", async ({ page }) => {
  await page.addInitScript(installStopwatch);
  await page.goto("");
  await page.evaluate(() => window.stopwatch.loaded);
  await page.goto("about:blank");

  const line = connect(port, "127.0.0.1");
  for await (const job of createInterface(line)) {
    const answer = await perform(page, JSON.parse(job) as Job);
    // An open page would take processor time from the other ways.
    await page.goto("about:blank");
    line.write(`${JSON.stringify(answer)}\n`);
  }
});

async function perform(page: Page, { address, file, press, table, applies }: Job) {
  await page.goto(address);
  const name = new RegExp(`^${press}[\\s\\d,]*$`);
  const start = page.getByRole("button", { name }).or(page.getByRole("link", { name }));
  await expect(start).toBeEnabled();
  for (const field of await page.locator("#field-file").all()) await field.fill(file);
  const first = await timeClick(page, start, table ? `table[aria-label="${table}"] tbody tr` : ".summary");
  if (!applies) return [first, await allRows(page)];

  for (const risk of await page.getByRole("checkbox", { name: "live-writes" }).all()) await risk.check();
  for (const label of await page.locator("label.confirm").all()) {
    await label.getByRole("textbox").fill(await label.locator("b").innerText());
  }
  const apply = page.getByRole("form", { name: "Apply" }).getByRole("button").last();
  return [first + (await timeClick(page, apply, ".verdict .headline.good")), ""];
}

async function timeClick(page: Page, target: Locator, result: string) {
  // As a person does, it lets the page finish loading.
  await page.waitForTimeout(200);
  await page.evaluate((result) => window.stopwatch.expect(result), result);
  await target.click();
  const measure = () => page.evaluate(() => window.stopwatch.wait);
  const time = await test.step(`waiting for ${result}`, measure, { timeout: 60_000 });
  if (time === undefined) throw new Error("the stopwatch was not armed");
  return time;
}

/** The text of every page of the table of partitions. */
async function allRows(page: Page) {
  const table = page.locator("main .table", { has: page.getByRole("columnheader", { name: "Partition" }) }).first();
  const [body, next] = [table.locator("tbody"), table.getByRole("button", { name: "Next", disabled: false })];
  let text = "";
  for (;;) {
    const rows = await body.innerText();
    text += rows;
    if (!(await next.isVisible())) return text;
    await next.dispatchEvent("click");
    await expect.poll(() => body.innerText(), { intervals: [20] }).not.toBe(rows);
  }
}
