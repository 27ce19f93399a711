import type { Page } from "@playwright/test";
import { checkTwoLooks, demo, expect } from "../support";
import { CLUSTER, apply, button, choose, expectColumn, field, form, review, table, unique } from "./helpers";
import { test } from "./serve";

const chart = (page: Page) => page.getByRole("slider", { name: "Lag and rates over time" });
const reading = (lag: number) => new RegExp(`; Lag ${lag};`);

/** Waits until the chart ends at this lag, and gives the time of that observation. */
async function charted(page: Page, lag: number) {
  await expect(chart(page)).toHaveAttribute("aria-valuetext", reading(lag));
  return (await chart(page).getAttribute("aria-valuetext"))?.split(";")[0] ?? "";
}

/** A chart's last point gives way to later observations, until there is one after it. */
async function nextPoint(page: Page) {
  const points = async () => Number(await chart(page).getAttribute("aria-valuemax"));
  await expect.poll(points).toBeGreaterThan(await points());
}

/** Moves the pointer back from the present until the readout shows this lag, and clicks. */
async function clickAtLag(page: Page, lag: number) {
  const box = await chart(page).boundingBox();
  if (!box) throw new Error("the chart is not shown");
  for (let x = box.x + box.width - 2; x > box.x; x -= 8) {
    await page.mouse.move(x, box.y + 40);
    if (reading(lag).test((await chart(page).getAttribute("aria-valuetext")) ?? "")) {
      return page.mouse.click(x, box.y + 40);
    }
  }
  throw new Error(`the chart nowhere shows a lag of ${lag}`);
}

test("rewinds a group to before a bad deploy, and brings it back once deleted", async ({ page, witness, serve, guard }) => {
  const [topic, group] = [unique("invoices"), unique("mailer")];
  await witness.createTopic(topic, { partitions: 2, replicationFactor: 1 });
  await witness.produce(topic, 100);
  await witness.commit(group, topic, [20, 30]);
  const config = `
[history]
interval_seconds = 1
[[cluster]]
name = "default"
bootstrap_server = "${demo().bootstrap}"`;
  const { origin } = await serve({ config, args: ["--no-auth"] });
  const groupPage = `${origin}${CLUSTER}/groups/${group}`;
  await page.goto(groupPage);
  await button(page, "History").click();
  await button(page, "5 min").click();
  const earlier = await charted(page, 150);
  await nextPoint(page);

  await test.step("the group works, and then a bad deploy races through the log", async () => {
    await witness.commit(group, topic, [60, 75]);
    await charted(page, 65);
    await nextPoint(page);
    await witness.commit(group, topic, [100, 100]);
    await charted(page, 0);
    await expect(page.getByText("caught up")).toBeVisible();
  });

  await test.step("a click on the chart returns it to where it stood", async () => {
    await clickAtLag(page, 65);
    await checkTwoLooks(page);
    await button(page, "Return the group to this moment").click();
    await expectColumn(page, "Offsets", "Offset", ["100", "100"]);
    await expectColumn(page, "Offsets", "New offset", ["60", "75"]);
    await expect(page.getByText("65 records will be read again")).toBeVisible();
    await apply(page, "Reset 2 partitions");
    expect(await witness.committed(group, topic)).toEqual([60, 75]);
  });

  await test.step("the topic's chart marks the run, and answers to the keyboard", async () => {
    const run = page.url();
    await page.mouse.move(0, 0);
    await page.goto(`${origin}${CLUSTER}/topics/${topic}?tab=history&seconds=300`);
    await charted(page, 65);
    await chart(page).press("Home");
    await expect(chart(page)).toHaveAttribute("aria-valuetext", reading(150));
    await page.getByRole("combobox", { name: "Group" }).selectOption(group);
    await chart(page).press("Enter");
    await page.keyboard.press("Tab");
    await expect(button(page, "Return the group to this moment")).toBeFocused();
    await page.keyboard.press("Escape");
    await expect(chart(page)).toBeFocused();
    await table(page, "Runs").getByRole("link", { name: `Reset offsets of ${group}` }).click();
    await expect(page).toHaveURL(run);
  });

  await test.step("the form takes a moment too", async () => {
    await page.goto(origin + form("reset-offsets", { group, scope: "all" }));
    await choose(page, "Where it stood");
    await field(page, "Time").fill(earlier.replace(" UTC", ".999"));
    await review(page);
    await expectColumn(page, "Offsets", "New offset", ["20", "30"]);
  });

  await test.step("deleted, it can be brought back from its page", async () => {
    await witness.call("groups/delete", { group });
    guard.expectFailedRequest(new RegExp(`/groups/${group}$`), 404);
    await page.goto(groupPage);
    await button(page, "Bring the group back").click();
    await page.getByRole("checkbox", { name: "new-group" }).check();
    await apply(page, "Reset 2 partitions");
    expect(await witness.committed(group, topic)).toEqual([60, 75]);
  });
});
