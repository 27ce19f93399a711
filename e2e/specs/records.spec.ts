import { readFile } from "node:fs/promises";
import type { Page } from "@playwright/test";
import { checkAccessibility, checkTwoLooks, expect, test } from "../support";
import { CLUSTER, button, column, expectColumn, field, table, tickBox, unique } from "./helpers";
import { ONE_PARTITION, open, panel, range, reads, tab } from "./records";

const from = (page: Page, start: string) => page.getByRole("combobox", { name: "From" }).selectOption(start);
const standing = (page: Page, word: string) =>
  expect(page.getByRole("status").getByText(word, { exact: true })).toBeVisible();

async function ask(page: Page, name: string, text: string) {
  await field(page, name).fill(text);
  await field(page, name).press("Enter");
}

test("a topic is browsed from every start, and paged both ways", async ({ page, witness }) => {
  const [topic, group, minute] = [unique("browsed"), unique("reader"), Math.floor(Date.now() / 60_000) - 200];
  const time = (offset: number) => (minute + offset) * 60_000;
  await witness.createTopic(topic, { partitions: 2, replicationFactor: 1 });
  await witness.write(topic, [
    ...range(0, 119).map((at) => ({ timestamp: time(Number(at)), value: `order ${at}` })),
    { partition: 1, timestamp: time(-1), value: "elsewhere" },
  ]);
  await witness.commit(group, topic, [117]);
  const offsets = (first: number, last: number) => expectColumn(page, "Records", "Offset", range(first, last));

  await page.goto(`${CLUSTER}/topics/${topic}`);
  await button(page, "Records").click();
  await offsets(119, 70);
  await expect(button(page, "Newer")).toBeDisabled();
  await button(page, "Older").click();
  await offsets(69, 20);
  await page.reload();
  await offsets(69, 20);
  await button(page, "Older").click();
  await expectColumn(page, "Records", "Value", [...range(19, 0).map((at) => `order ${at}`), "elsewhere"]);
  await expect(button(page, "Older")).toBeDisabled();
  await button(page, "Newer").click();
  await offsets(69, 20);

  await ask(page, "Partitions", "0");
  await from(page, "The oldest");
  await offsets(0, 49);
  await from(page, "An offset");
  await ask(page, "Offset", "ten");
  await expect(page.getByRole("alert")).toContainText('"ten" is not a whole');
  await ask(page, "Offset", "110");
  await offsets(110, 119);
  await from(page, "A time");
  await ask(page, "Time", new Date(time(114)).toISOString().slice(0, 16).replace("T", " "));
  await offsets(114, 119);
  await from(page, "A group's position");
  await offsets(117, 119);

  const sent = reads(page);
  await page.waitForResponse(new RegExp(`/topics/${topic}$`));
  await checkTwoLooks(page);
  expect(sent, "a refresh of the topic reads no record").toEqual([]);
});

test("contents are shown as they are, and only as text", async ({ page, witness }) => {
  const [topic, markup] = [unique("contents"), `<img src=x onerror="alert(1)"><b>bold</b>`];
  const large = Buffer.alloc(10_000_000, "0123456789\u200b");
  await witness.createTopic(topic, { ...ONE_PARTITION, configs: { "max.message.bytes": "11000000" } });
  await witness.write(topic, [
    { key: markup, value: markup, headers: [{ name: markup, value: "trace-7" }, { name: "bare", value: null }] },
    { key: "id", value: '{"id":18446744073709551615,"price":1.10}' },
    { key: "gone", value: null },
    { key: null, value: "" },
    { key: "admin\u200b ", value: "invoice\u202efdp.exe" },
    { key: "bytes", value: Buffer.from([0xff, 0xfe, 0x41]) },
    { key: "large", value: large },
  ]);
  await page.goto(tab(topic, { from: "oldest" }));
  await expectColumn(page, "Records", "Key", [markup, "id", "gone", "null", "adminU+200B·", "bytes", "large"]);
  expect(await column(page, "Records", "Value")).toEqual([
    markup, '{"id":18446744073709551615,"price":1.10}', "tombstone", "empty", "invoiceU+202Efdp.exe",
    "hex ff fe 41", expect.stringMatching(/^0123456789U\+200B.*…$/),
  ]);

  await open(page, "Records", 0);
  await expect(panel(page).getByText(markup)).toHaveCount(3);
  await expect(panel(page)).toContainText(/trace-7\s*bare\s*null/);
  await expect(page.getByRole("main").locator("img, b")).toHaveCount(0);
  await page.keyboard.press("Escape");

  await open(page, "Records", 1);
  await page.reload();
  await expect(panel(page)).toContainText('"id": 18446744073709551615, "price": 1.10');
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await button(page, "Copy the value").click();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toContain("18446744073709551615");
  await checkTwoLooks(page);
  await tickBox(page, "Show as hex").check();
  await expect(panel(page)).toContainText("7b 22 69 64 22 3a 31 38");
  await button(page, "Close").click();

  await page.evaluate(() => {
    new PerformanceObserver((tasks) => {
      if (tasks.getEntries().some((task) => task.duration > 2000)) console.error("the page froze");
    }).observe({ type: "longtask" });
  });
  await open(page, "Records", 6);
  await expect(panel(page)).toContainText("Only the beginning is shown");
  const saved = page.waitForEvent("download");
  await panel(page).getByRole("link", { name: "Download the value" }).click();
  expect((await readFile(await (await saved).path())).equals(large), "the download has every byte").toBe(true);
});

test("a follow keeps its rows bounded and still, pauses, and loses nothing while hidden", async ({ page, witness }) => {
  const topic = unique("followed");
  const write = (count: number) => witness.write(topic, range(1, count).map((value) => ({ value })));
  const offsets = (first: number, last: number) => expectColumn(page, "Records", "Offset", range(first, last));
  const closes = async (act: () => Promise<void>) => {
    const closed = page.waitForEvent("requestfailed", (request) => request.url().endsWith("/records/stream"));
    await act();
    await closed;
  };
  const hide = (hidden: boolean) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
    }, hidden);
  await witness.createTopic(topic, ONE_PARTITION);
  await page.goto(tab(topic));
  await expect(page.getByText("No records", { exact: true })).toBeVisible();
  await button(page, "Follow").click();
  await expect(page.getByText("Waiting for records")).toBeVisible();
  await write(2);
  await offsets(1, 0);

  await table(page, "Records").getByRole("link").first().hover();
  await write(1);
  await expect(page.getByText("1 new.")).toBeVisible();
  await open(page, "Records", 1);
  await write(1);
  await expect(page.getByText("2 new.")).toBeVisible();
  await offsets(1, 0);
  await button(page, "Close").click();
  await offsets(3, 0);

  await closes(() => button(page, "Pause").click());
  await write(2);
  await offsets(3, 0);
  await button(page, "Resume").click();
  await offsets(5, 0);
  await closes(() => hide(true));
  await write(2);
  await hide(false);
  await offsets(7, 0);
  await write(150);
  await offsets(157, 58);
  await standing(page, "live");
});

test("a search is stopped, resumed, and taken past its first hundred matches", async ({ page, witness }) => {
  const topic = unique("searched");
  await witness.createTopic(topic, ONE_PARTITION);
  await witness.write(topic, [
    { key: "a NEEDLE", value: "hay" },
    { value: "hay" },
    { value: "hay", headers: [{ name: "holds", value: "needle" }] },
    ...range(3, 102).map((at) => ({ value: `needle ${at}` })),
  ]);
  await page.goto(tab(topic));
  // This search would be over before anyone could stop it, so its request is held up.
  await page.route("**/records/stream", () => undefined, { times: 1 });
  const sent = page.waitForRequest("**/records/stream");
  await ask(page, "Containing", "needle");
  await standing(page, "searching");
  const [request, closed] = [await sent, page.waitForEvent("requestfailed")];
  await button(page, "Stop").click();
  expect(await closed).toBe(request);
  await standing(page, "stopped");

  await button(page, "Resume").click();
  await expectColumn(page, "Records", "Offset", ["0", ...range(2, 100)]);
  await expect(page.getByText("100 found in 101 of 103 offsets")).toBeVisible();
  await button(page, "Next matches").click();
  await expectColumn(page, "Records", "Offset", ["101", "102"]);
  await standing(page, "finished");
  await checkAccessibility(page);
  await ask(page, "Containing", "thimble & 100% #1");
  await expect(page.getByText("No record matches")).toBeVisible();

  // The search outlives a reload, yet is in no address that a proxy could log.
  const addresses: string[] = [];
  page.on("request", (request) => addresses.push(request.url()));
  await page.reload();
  await expect(page.getByText("No record matches")).toBeVisible();
  await expect(page.getByLabel("Containing")).toHaveValue("thimble & 100% #1");
  expect(addresses.filter((address) => address.includes(topic)).length).toBeGreaterThan(1);
  expect(addresses.filter((address) => address.includes("thimble"))).toEqual([]);
});
