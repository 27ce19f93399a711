import { checkAccessibility, expect } from "../support";
import { CLUSTER, button, expectColumn, form, heading, link, review, table } from "./helpers";
import { TOKEN, test } from "./serve";

test("without the token the page says how to get in, and the link does", async ({ page, serve, guard }) => {
  const { origin } = await serve({});
  guard.expectFailedRequest(/\/session/, 401);
  await page.goto(`${origin}${CLUSTER}/topics`);
  await expect(page.getByText("Open the link that weir serve printed")).toBeVisible();
  await checkAccessibility(page);

  await page.goto(`${origin}/?token=${TOKEN}`);
  await expect(table(page, "Brokers")).toBeVisible();
  expect(page.url()).toBe(`${origin}${CLUSTER}`);

  // The cookie, which other ports of the host get too, is not enough without the page's key.
  expect((await page.request.get(`${origin}/api/v1/session`)).status()).toBe(401);
  const tab = await page.context().newPage();
  const events = tab.waitForResponse(/\/api\/v1\/events/);
  await tab.goto(`${origin}/audit?search=private`);
  const stream = await events;
  expect(stream.status()).toBe(200);
  expect(await stream.request().headerValue("referer")).toBe(`${origin}/`);
  const download = tab.waitForEvent("download");
  await link(tab, "Export CSV").click();
  expect(await (await download).failure()).toBeNull();
});

test("a read-only console reviews, and says why it does not apply", async ({ page, serve }) => {
  const { origin } = await serve({ args: ["--no-auth", "--read-only"] });
  await page.goto(origin + form("reset-offsets", { group: "analytics", scope: "all" }));
  await expect(page.getByRole("banner").getByText("read-only")).toBeVisible();
  await review(page);
  await expect(button(page, "Reset 4 partitions")).toBeDisabled();
  await expect(page.getByText("The cluster default is read-only")).toBeVisible();
  await checkAccessibility(page);
});

test("with Kafka unreachable the page says so, and recovers by itself", async ({ page, serve, gate }) => {
  const { origin } = await serve({ args: ["--no-auth"], bootstrap: gate.address });
  await page.goto(`${origin}${CLUSTER}/topics?search=shipments`);
  await expect(page.getByRole("alert")).toContainText(gate.address);
  await expect(heading(page)).toHaveText("Waiting for Kafka");
  await checkAccessibility(page);

  await page.getByRole("link", { name: "Activity" }).click();
  await expect(page.getByText("Nothing has been changed through Weir yet")).toBeVisible();
  await page.goBack();

  gate.open();
  await expectColumn(page, "Topics", "Topic", ["shipments"]);
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("a page outlives its server, marked stale meanwhile", async ({ page, serve, guard }) => {
  const console = await serve({ args: ["--no-auth"] });
  await page.goto(console.origin);
  await expect(table(page, "Brokers")).toBeVisible();

  guard.expectFailedRequest(/\/api\/v1\//, "network");
  await console.stop();
  await expect(page.getByRole("alert")).toContainText("Weir's server did not answer");
  await expect(page.getByRole("banner")).toContainText("stale");
  await expect(table(page, "Brokers")).toBeVisible();

  await console.start();
  await expect(page.getByRole("banner")).toContainText(/read \d s ago/);
  await expect(page.getByRole("banner")).not.toContainText("stale");
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("under a base path, links, reloads and reviews keep it", async ({ page, serve }) => {
  const { origin } = await serve({ args: ["--no-auth", "--base-path", "/tools/kafka"] });
  await page.goto(`${origin}/tools/kafka`);
  await link(page, "analytics").click();
  await expect(page).toHaveURL(`${origin}/tools/kafka${CLUSTER}/groups/analytics`);
  await link(page, "Reset offsets").click();
  await expect(page.getByRole("checkbox", { name: "clickstream" })).toBeChecked();
  await review(page);
  await page.reload();
  await expect(heading(page)).toHaveText("Reset offsets of analytics");
  expect(page.url()).toContain("/tools/kafka/plans/");
});
