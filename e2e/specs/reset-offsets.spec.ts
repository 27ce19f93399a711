import { expect, test } from "../support";
import {
  CLUSTER, apply, button, choose, expectColumn, field, form, link, listed, review, stock, table,
  tickBox, unique,
} from "./helpers";

test("rewinds the demo's billing on the topic that one came from", async ({ page, witness }) => {
  const untouched = await witness.committed("billing", "payments");
  await page.goto(`${CLUSTER}/topics/orders`);
  await button(page, "Groups").click();
  const row = table(page, "Groups").getByRole("row", { name: "billing" });
  await row.getByRole("link", { name: "Reset offsets" }).click();

  await expect(field(page, "Group")).toHaveValue("billing");
  await expect(tickBox(page, "orders")).toBeChecked();
  await expect(page.getByRole("radio", { name: "Earliest" })).toBeChecked();
  await review(page);
  await expect(page.getByText(/records will be read again\./)).toBeVisible();
  await apply(page, "Reset 6 partitions");

  expect(await witness.committed("billing", "orders")).toEqual(await witness.startOffsets("orders"));
  expect(await witness.committed("billing", "payments")).toEqual(untouched);
});

test("a shift stops at the log's start, says so, and keeps metadata", async ({ page, witness }) => {
  const [topic, group] = [await stock(page, witness, unique("shift")), unique("shifter")];
  await witness.deleteRecords(topic, 0, 5);
  await witness.commit(group, topic, [20, 80], "stream-time");
  await page.goto(`${CLUSTER}/groups/${group}`);
  await link(page, "Reset offsets").click();
  await expect(field(page, "Topics"), "the group's only topic").toHaveValue(topic);
  await choose(page, "Shift by");
  await field(page, "Shift").fill("-30");
  await review(page);

  await expectColumn(page, "Offsets", "Offset", ["20", "80", "none"]);
  await expectColumn(page, "Offsets", "New offset", ["5", "50", "–"]);
  await expectColumn(page, "Offsets", "Lag", ["80", "20", "–"]);
  await expectColumn(page, "Offsets", "New lag", ["95", "50", "–"]);
  await expect(page.getByText("45 records will be read again")).toBeVisible();
  await expect(page.getByRole("note")).toContainText("it stops at the start");
  await expect(page.getByRole("alert")).toContainText("There is no commit to shift from");
  await apply(page, "Reset 2 partitions", "partial");

  expect(await witness.committed(group, topic)).toEqual([5, 50, null]);
  expect((await witness.commits(group)).map((it) => it.metadata)).toEqual(["stream-time", "stream-time"]);
});

test("two of three topics move together, and all topics only by choice", async ({ page, witness }) => {
  const group = unique("trio");
  const topics = ["a", "b", "c"].map((suffix) => `${group}-${suffix}`);
  for (const topic of topics) {
    await stock(page, witness, topic, { partitions: 2 });
    await witness.commit(group, topic, [10, 10]);
  }
  const committed = () => Promise.all(topics.map((topic) => witness.committed(group, topic)));
  await listed(page, "groups", group);
  await page.goto(form("reset-offsets"));
  await field(page, "Group").fill(group.slice(0, -1));
  await button(page, group).click();
  await button(page, "Review").click();
  await expect(page.getByRole("alert")).toContainText("topics: choose at least one");

  await field(page, "Topics").fill(`${group}-a,${group}-c`);
  await field(page, "Partitions").fill("1");
  await choose(page, "Latest");
  await review(page);
  await expect(page.getByText("180 records will be skipped")).toBeVisible();
  await apply(page, "Reset 2 partitions");
  expect(await committed()).toEqual([[10, 100], [10, 10], [10, 100]]);

  await page.goto(form("reset-offsets", { group }));
  await choose(page, "All topics");
  await review(page);
  await apply(page, "Reset 6 partitions");
  expect(await committed()).toEqual([[0, 0], [0, 0], [0, 0]]);
});

for (const kind of ["classic", "consumer"] as const) {
  test(`a ${kind} group is refused, naming its member, until it stops`, async ({ page, witness }) => {
    const [topic, group] = [await stock(page, witness, unique("busy"), { partitions: 1 }), unique(kind)];
    await witness.commit(group, topic, [40]);
    const client = await witness.startConsumer({ kind, group, topics: [topic], paused: true });
    await page.goto(form("reset-offsets", { group, topics: topic }));
    await review(page);
    await expect(page.getByRole("alert")).toContainText(`${group} has 1 member: ${client}`);
    await expect(button(page, "Nothing to apply")).toBeDisabled();

    await witness.stop(client);
    await button(page, "Review again").click();
    await apply(page, "Reset 1 partition");
    expect(await witness.committed(group, topic)).toEqual([0]);
  });
}

test("a commit that moves after the review skips the whole reset", async ({ page, witness }) => {
  const [topic, group] = [await stock(page, witness, unique("stale"), { partitions: 2 }), unique("drifter")];
  await witness.commit(group, topic, [40, 40]);
  await page.goto(form("reset-offsets", { group, topics: topic }));
  await review(page);
  await witness.commit(group, topic, [41]);
  await apply(page, "Reset 2 partitions", "nothing done");
  const skipped = expect.stringMatching(/^skipped \w/);
  await expectColumn(page, "Offsets", "Outcome", [skipped, skipped]);
  expect(await witness.committed(group, topic)).toEqual([41, 40]);
});

test("a group that does not exist is created only once that risk is ticked", async ({ page, witness }) => {
  const [topic, group] = [await stock(page, witness, unique("new"), { partitions: 1 }), unique("newcomer")];
  await page.goto(form("reset-offsets", { group, topics: topic, to: "shift", shift: "1.5" }));
  await button(page, "Review").click();
  await expect(page.getByRole("alert")).toContainText('shift: "1.5" is not a whole');

  await choose(page, "Latest");
  await review(page);
  await expect(button(page, "Nothing to apply")).toBeDisabled();
  await page.getByRole("checkbox", { name: "new-group" }).check();
  await apply(page, "Reset 1 partition");
  expect(await witness.committed(group, topic)).toEqual([100]);
});

test("the second half of a double click applies nothing", async ({ page, witness }) => {
  const [topic, group] = [await stock(page, witness, unique("twice"), { partitions: 1 }), unique("hasty")];
  await witness.commit(group, topic, [40]);
  await page.goto(form("reset-offsets", { group, topics: topic }));
  await review(page);
  await button(page, "Reset 1 partition").hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });

  await page.reload();
  expect(await witness.committed(group, topic)).toEqual([40]);
  await apply(page, "Reset 1 partition");
  expect(await witness.committed(group, topic)).toEqual([0]);
});
