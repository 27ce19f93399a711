// Finding things in the page as a person would: by role, label and column heading.

import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { Page } from "@playwright/test";
import { expect, type Witness } from "../support";

export const CLUSTER = "/clusters/default";

/** A name that no other test uses. */
export const unique = (stem: string) => `${stem}-${randomBytes(3).toString("hex")}`;

export const button = (page: Page, name: string | RegExp) =>
  page.getByRole("main").getByRole("button", { name, exact: true });

export const link = (page: Page, name: string) =>
  page.getByRole("main").getByRole("link", { name, exact: true });

export const field = (page: Page, name: string) => page.getByRole("textbox", { name, exact: true });

export const heading = (page: Page) => page.getByRole("heading", { level: 1 });

export const table = (page: Page, name: string) => page.getByRole("table", { name, exact: true });

export const choose = (page: Page, name: string) =>
  page.getByRole("radio", { name, exact: true }).check();

export const tickBox = (page: Page, name: string) =>
  page.getByRole("checkbox", { name, exact: true });

/** The text of the cells under a heading, from top to bottom. */
export function column(page: Page, name: string, title: string) {
  return table(page, name).evaluate((element: HTMLTableElement, title) => {
    const [head, ...rows] = element.rows;
    const at = [...(head?.cells ?? [])].findIndex((cell) => cell.textContent === title);
    if (at < 0) throw new Error(`no column is headed ${title}`);
    return rows.map((row) => row.cells[at]?.innerText.replace(/\s+/g, " ").trim() ?? "");
  }, title);
}

export async function expectColumn(page: Page, name: string, title: string, cells: unknown[]) {
  await expect.poll(() => column(page, name, title), `${title} of ${name}`).toEqual(cells);
}

export async function review(page: Page) {
  await button(page, "Review").click();
  await expect(page).toHaveURL(/\/plans\//);
}

/** Presses the review's button, and waits for the run to end as `verdict`. */
export async function apply(page: Page, act: string | RegExp, verdict = "succeeded") {
  await button(page, act).click();
  await expect(page).toHaveURL(/\/runs\//);
  await expectVerdict(page, verdict);
}

export const expectVerdict = (page: Page, verdict: string) =>
  expect(page.getByRole("status").getByText(verdict, { exact: true })).toBeVisible();

/** Fills in a number and its unit. */
export async function amount(page: Page, name: string, count: number, unit: string) {
  await field(page, name).fill(String(count));
  await page.getByRole("combobox", { name: `Unit of ${name}`, exact: true }).selectOption(unit);
}

export const upload = (page: Page, buffer: Buffer) =>
  page.getByLabel("Upload a file").setInputFiles({ name: "file", mimeType: "text/plain", buffer });

/** Presses a button, and gives the text of the file that it saves. */
export async function download(page: Page, name: string | RegExp) {
  const [file] = await Promise.all([page.waitForEvent("download"), button(page, name).click()]);
  return readFile(await file.path(), "utf8");
}

export const confirm = (page: Page, name: string) =>
  field(page, `Type ${name} to confirm`).fill(name);

/** Creates a topic with `records` in each partition, and waits until the lists have it. */
export async function stock(
  page: Page,
  witness: Witness,
  name: string,
  { partitions = 3, records = 100, configs = {} } = {},
) {
  await witness.createTopic(name, { partitions, replicationFactor: 1, configs });
  if (records > 0) await witness.produce(name, records);
  await listed(page, "topics", name);
  return name;
}

export async function listed(page: Page, list: "topics" | "groups", name: string) {
  const names = async () => {
    const reply = await page.request.get(`/api/v1${CLUSTER}/${list}`, { params: { search: name } });
    const { items } = (await reply.json()) as { items: { name: string }[] };
    return items.map((item) => item.name);
  };
  await expect.poll(names, { timeout: 45_000 }).toContain(name);
}

/** Starts a move of a new topic's one partition from broker 1 to broker 2, which stays in flight. */
export async function stalledMove(witness: Witness) {
  const topic = unique("moving");
  await witness.createTopic(topic, { assignment: [[1]] });
  await witness.stallMoves([{ topic, partition: 0, replicas: [2] }]);
  return topic;
}

export const form = (slug: string, preset: Record<string, string> = {}) =>
  `${CLUSTER}/change/${slug}?${new URLSearchParams(preset).toString()}`;
