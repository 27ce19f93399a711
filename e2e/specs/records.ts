// Finding records in the page.

import type { Page } from "@playwright/test";
import { expect } from "../support";
import { CLUSTER, table } from "./helpers";

export const ONE_PARTITION = { partitions: 1, replicationFactor: 1 };

export const tab = (topic: string, query: Record<string, string> = {}) =>
  `${CLUSTER}/topics/${topic}?${new URLSearchParams({ tab: "records", ...query }).toString()}`;

export const panel = (page: Page) => page.getByRole("dialog", { name: "Record", exact: true });

export async function open(page: Page, list: string, offset: number) {
  await table(page, list).getByRole("link", { name: String(offset), exact: true }).click();
  await expect(panel(page)).toContainText("Timestamp");
}

/** Both ends included, upwards or downwards. */
export const range = (first: number, last: number) =>
  Array.from({ length: Math.abs(last - first) + 1 }, (_, step) => String(first + Math.sign(last - first) * step));

/** Gathers the addresses of the requests for records that the page sends from now on. */
export function reads(page: Page) {
  const sent: string[] = [];
  page.on("request", (request) => {
    if (/\/api\/.*\/(records?|boundaries)\b/.test(request.url())) sent.push(request.url());
  });
  return sent;
}
