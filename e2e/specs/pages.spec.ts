import { expect, test } from "../support";
import {
  CLUSTER, apply, button, column, expectColumn, field, heading, link, listed, review, stock, table,
  unique,
} from "./helpers";

test("the overview shows the brokers and who is furthest behind", async ({ page }) => {
  await page.goto("/");
  await expect(page).toHaveURL(CLUSTER);
  await expect(page.getByRole("banner")).toContainText(/default.*read \d+ s ago/);
  await expectColumn(page, "Brokers", "Rack", ["zone-a", "zone-b", "zone-c"]);
  await expectColumn(page, "Brokers", "State", ["up", "up", "up"]);
  expect((await column(page, "Groups furthest behind", "Group"))[0]).toBe("analytics");
  await expect(table(page, "Groups furthest behind").getByRole("row").nth(1)).toContainText("stopped", { timeout: 60_000 });
});

test("a topic and its group show what Kafka holds, and link to each other", async ({ page, witness }) => {
  const configs = { "retention.ms": "86400001" };
  const [topic, group] = [await stock(page, witness, unique("shown"), { records: 1200, configs }), unique("reader")];
  await witness.deleteRecords(topic, 1, 200);
  await witness.commit(group, topic, [1000, 50, 1250]);

  await page.goto(`${CLUSTER}/topics/${topic}`);
  await expectColumn(page, "Partitions", "Start", ["0", "200", "0"]);
  await expectColumn(page, "Partitions", "End", ["1,200", "1,200", "1,200"]);
  await expect(page.getByRole("img", { name: `Log from 0 to 1,200; ${group} at 1,000` })).toBeVisible();

  await button(page, "Settings").click();
  await page.getByRole("searchbox").fill("retention.ms");
  await page.reload();
  await expect(table(page, "Settings").getByRole("row").nth(1)).toHaveText("retention.ms86400001(24 h)topic override");

  await button(page, "Groups").click();
  await link(page, group).click();
  await expectColumn(page, "Offsets", "Offset", ["1,000", "50", "1,250"]);
  await expectColumn(page, "Offsets", "Lag", ["200", "1,000", "0"]);
  await expect(page.getByText("behind the start, 150 records missed")).toBeVisible();
  await expect(page.getByText("past the end by 50 offsets")).toBeVisible();
  await link(page, `${topic}-0`).click();
  await expect(heading(page)).toHaveText(topic);
});

test("a group under the newer protocol is stable, with its member", async ({ page }) => {
  await page.goto(`${CLUSTER}/groups?search=notifications`);
  await expectColumn(page, "Groups", "State", ["Stable"]);
  await expectColumn(page, "Groups", "Type", ["consumer"]);
  await link(page, "notifications").click();
  await button(page, "Members").click();
  await expectColumn(page, "Members", "Client", ["mailer-1"]);
});

test("a list is searched, sorted and paged, and its address keeps all three", async ({ page, witness }) => {
  const stem = unique("many");
  const names = [...Array(53).keys()].map((index) => `${stem}-${String(index).padStart(2, "0")}`);
  const topics = names.map((name) => ({ name, partitions: 1, replicationFactor: 1 }));
  await witness.call("topics/create", { topics });
  await witness.produce(`${stem}-07`, 5);

  await page.goto(`${CLUSTER}/topics`);
  await page.getByRole("searchbox").pressSequentially(stem.toUpperCase());
  await expectColumn(page, "Topics", "Topic", names.slice(0, 50));
  await button(page, "Topic").click();
  await expect(page.getByRole("columnheader", { name: "Topic" })).toHaveAttribute("aria-sort", "descending");
  await button(page, "Next").click();
  await page.reload();
  await expectColumn(page, "Topics", "Topic", names.slice(0, 3).reverse());
  await expect(page.getByText("51–53 of 53")).toBeVisible();

  await button(page, "Records").click();
  await expect.poll(async () => (await column(page, "Topics", "Topic"))[0]).toBe(`${stem}-07`);
  await page.getByRole("searchbox").fill(`${stem}-?2`);
  await expect(page.getByText("6 topics")).toBeVisible();
  await page.getByRole("searchbox").fill(`${stem}-x`);
  await expect(page.getByText("No topic matches")).toBeVisible();
});

test("figures change in place, and rows stay put under the pointer", async ({ page, witness }) => {
  const [topic, stem] = [await stock(page, witness, unique("live"), { partitions: 1 }), unique("lag")];
  const [first, second] = [`${stem}-a`, `${stem}-b`];
  await witness.commit(first, topic, [10]);
  await witness.commit(second, topic, [20]);
  await page.goto(`${CLUSTER}/groups?search=${stem}&sort=-lag`);
  await expectColumn(page, "Groups", "Lag", ["90", "80"]);

  await link(page, first).focus();
  await witness.produce(topic, 5);
  await expectColumn(page, "Groups", "Lag", ["95", "85"]);
  await expect(link(page, first)).toBeFocused();

  await link(page, first).blur();
  await link(page, first).hover();
  await witness.commit(first, topic, [100]);
  await expectColumn(page, "Groups", "Lag", ["5", "85"]);
  await heading(page).hover();
  await expectColumn(page, "Groups", "Group", [second, first]);
});

test("a topic deleted while its page is open is gone, and stays gone", async ({ page, witness, guard }) => {
  const topic = await stock(page, witness, unique("gone"));
  await page.goto(`${CLUSTER}/topics/${topic}`);
  await expect(table(page, "Partitions")).toBeVisible();
  guard.expectFailedRequest(new RegExp(`/topics/${topic}`), 404);
  await witness.deleteTopic(topic);
  await expect(page.getByRole("alert")).toContainText("Not found");
  await expect(table(page, "Partitions")).toHaveCount(0);
  await page.waitForResponse(new RegExp(`/topics/${topic}`));
  expect(await witness.topics()).not.toContain(topic);
});

test("addresses that lead nowhere say so", async ({ page, guard }) => {
  for (const path of ["/nowhere", "/clusters/elsewhere", `${CLUSTER}/change/nothing`]) {
    await page.goto(path);
    await expect(heading(page)).toHaveText("Not found");
  }
  guard.expectFailedRequest(/\/runs\/lost/, 404);
  await page.goto("/runs/lost");
  await expect(page.getByRole("alert")).toContainText("Not found");
});

test("Ctrl-K and the keyboard alone do a whole job", async ({ page, witness }) => {
  const [topic, group] = [await stock(page, witness, unique("keys"), { partitions: 1 }), unique("typist")];
  await witness.commit(group, topic, [40]);
  await listed(page, "groups", group);
  const press = async (target: ReturnType<typeof link>) => {
    await expect(target).toBeVisible();
    const focused = () => target.evaluate((element) => element === document.activeElement);
    for (let tabs = 0; tabs < 30 && !(await focused()); tabs++) await page.keyboard.press("Tab");
    await expect(target).toBeFocused();
    await page.keyboard.press("Enter");
  };

  await page.goto("/");
  await expect(heading(page)).toHaveText("Overview");
  await page.keyboard.press("Control+k");
  await page.keyboard.type(group);
  await expect(page.getByRole("option", { name: group, selected: true })).toBeVisible();
  await page.keyboard.press("Enter");
  await expect(heading(page)).toHaveText(group);
  await press(link(page, "Reset offsets"));
  await expect(field(page, "Topics")).toHaveValue(topic);
  await press(button(page, "Review"));
  await press(button(page, "Reset 1 partition"));
  await expect(page.getByRole("status").getByText("succeeded")).toBeVisible();
  expect(await witness.committed(group, topic)).toEqual([0]);
});

test("Ctrl-K finds an operation by another of its names", async ({ page }) => {
  await page.goto("/");
  await expect(heading(page)).toHaveText("Overview");
  const names = { purge: "Purge by retention", drain: "Drain brokers", "when empty": "When the group is empty" };
  for (const [typed, choice] of Object.entries(names)) {
    await page.keyboard.press("Control+k");
    await page.keyboard.type(typed);
    await page.keyboard.press("Enter");
    await expect(page.getByRole("radio", { name: choice })).toBeChecked();
  }
});

test("a group's name stays text, in the page and in addresses", async ({ page, witness }) => {
  const topic = await stock(page, witness, unique("names"), { partitions: 1 });
  const odd = ['<img src=x onerror="alert(1)">', "a/b %2F 100% ?x=1&y #z+", "größe, 注文", "it's ../a\\b"];
  for (const group of [...odd.map(unique), ".."]) {
    await witness.commit(group, topic, [40]);
    await page.goto(`${CLUSTER}/topics/${topic}?tab=groups`);
    await link(page, group).click();
    await expect(heading(page)).toHaveText(group);
    await page.reload();
    await expectColumn(page, "Offsets", "Offset", ["40"]);

    await link(page, "Reset offsets").click();
    await expect(field(page, "Group")).toHaveValue(group);
    await field(page, "Topics").fill(topic);
    await review(page);
    await expect(heading(page)).toHaveText(`Reset offsets of ${group}`);
    await apply(page, "Reset 1 partition");
    await expect(page.locator("img")).toHaveCount(0);
    expect(await witness.committed(group, topic)).toEqual([0]);
    await witness.call("groups/delete", { group });
  }
});

test("a chosen theme outlasts a reload", async ({ page }) => {
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await page.goto("/");
  const light = await background();
  await page.getByRole("button", { name: "Switch theme" }).click();
  const dark = await background();
  expect(dark).not.toBe(light);
  await page.reload();
  await expect(heading(page)).toBeVisible();
  expect(await background()).toBe(dark);
});
