// The page's size, its cold load, and how soon it answers on the lists and in a very long review.

import { writeFileSync } from "node:fs";
import { type Browser, expect, type Locator, type Page, test } from "@playwright/test";
import { button, CLUSTER, column } from "../specs/helpers";
import { installStopwatch, type Lap } from "./stopwatch";

interface Job {
  url: string;
  plan: string;
  items: number;
  greatestLag: number;
  runs: number;
  /** Where the figures go. */
  file: string;
}

type Kind = Parameters<Window["stopwatch"]["arm"]>[0];

const job = JSON.parse(process.env.WEIR_BENCH ?? "null") as Job;
/** The bytes on the wire of each of the page's own files. */
const sizes = new Map<string, number>();
const inputs: (Lap & { place: string; kind: Kind })[] = [];

test("the page on a very large cluster", async ({ browser }) => {
  const loads: number[] = [];
  for (let run = 0; run <= job.runs; run++) {
    const { page, loaded } = await openCold(browser, `${CLUSTER}/groups?sort=-lag`);
    expect((await column(page, "Groups", "Lag"))[0]).toBe(job.greatestLag.toLocaleString("en"));
    // The first also waits for the browser to finish starting.
    if (run > 0) loads.push(loaded);
    if (run === job.runs) await useLists(page);
    await page.context().close();
  }

  const { page, loaded: review } = await openCold(browser, `/plans/${job.plan}`);
  await expect(page.locator("nav.pager")).toContainText(`of ${job.items.toLocaleString("en")}`);
  await useTable(page, "the review", "Search items", []);

  expect([...sizes.keys()]).toContainEqual(expect.stringMatching(/\.wasm$/));
  const bytes = [...sizes.values()].reduce((sum, size) => sum + size);
  const load = loads.sort((one, other) => one - other)[Math.ceil(loads.length / 2) - 1];
  writeFileSync(job.file, JSON.stringify({ bytes, load, review, inputs }));
});

/** A new context has nothing in its caches. */
async function openCold(browser: Browser, path: string) {
  const context = await browser.newContext({ baseURL: job.url, extraHTTPHeaders: { "X-User": "operator" } });
  await context.addInitScript(installStopwatch);
  context.on("requestfinished", (request) => {
    const name = request.isNavigationRequest() ? "index.html" : new URL(request.url()).pathname;
    if (name.startsWith("/api/")) return;
    void request.sizes().then(({ responseBodySize }) => {
      sizes.set(name, Math.max(sizes.get(name) ?? 0, responseBodySize));
    });
  });
  const page = await context.newPage();
  await page.goto(path, { waitUntil: "commit" });
  return { page, loaded: await page.evaluate(() => window.stopwatch.loaded) };
}

async function useLists(page: Page) {
  const menu = page.getByRole("navigation", { name: "Main" });
  const headings = (...names: string[]) => names.map((name) => button(page, name));
  await useTable(page, "the lists", "Search groups", headings("Group", "Lag", "Lag"));
  await click(page, "the lists", menu.getByRole("link", { name: "Topics", exact: true }));
  await useTable(page, "the lists", "Search topics", headings("Records", "Topic", "Partitions"));
  await click(page, "the lists", menu.getByRole("link", { name: "Groups", exact: true }));
}

/** Sorts, turns pages, scrolls and searches. Each input changes the rows or their number. */
async function useTable(page: Page, place: string, search: string, sorts: Locator[]) {
  const turns = ["Next", "Next", "Previous"].map((name) => button(page, name));
  for (const target of [...sorts, ...turns]) await click(page, place, target);

  await page.locator("main tbody tr").last().hover();
  for (const pixels of [-200, -200, 200, -200, 200, 200]) {
    await time(page, place, "scroll", () => page.mouse.wheel(0, pixels));
  }

  await page.getByRole("searchbox", { name: search }).focus();
  for (const key of ["1", "2", "3", "Backspace", "Backspace", "Backspace"]) {
    await time(page, place, "keystroke", () => page.keyboard.press(key));
  }
}

async function click(page: Page, place: string, target: Locator) {
  await target.hover();
  await time(page, place, "click", async () => {
    await Promise.all([page.mouse.down(), page.mouse.up()]);
  });
}

/** Keeps the slowest of each kind of input in each place. */
async function time(page: Page, place: string, kind: Kind, act: () => Promise<void>) {
  // As a person does, it lets the last input's work end.
  await page.waitForTimeout(200);
  await page.evaluate((kind) => window.stopwatch.arm(kind), kind);
  await act();
  const measure = () => page.evaluate(() => window.stopwatch.lap);
  const lap = await test.step(`a ${kind} in ${place}`, measure, { timeout: 30_000 });
  if (!lap) throw new Error("the stopwatch was not armed");
  const slowest = inputs.find((input) => input.place === place && input.kind === kind);
  if (slowest) {
    slowest.painted = Math.max(slowest.painted, lap.painted);
    slowest.shown = Math.max(slowest.shown, lap.shown);
  } else {
    inputs.push({ place, kind, ...lap });
  }
}
