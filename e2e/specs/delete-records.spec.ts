import { expect, test } from "../support";
import {
  CLUSTER, apply, button, choose, confirm, expectColumn, field, form, heading, link, review, stock,
  table, tickBox, unique, upload,
} from "./helpers";

test("deletes the demo's payments, warning that billing has not read them", async ({ page, witness }) => {
  await witness.produce("payments", 10);
  const ends = await witness.endOffsets("payments");
  const shown = ends.map((end) => end.toLocaleString("en-US"));

  await page.goto("/");
  await page.getByRole("navigation", { name: "Main" }).getByRole("link", { name: "Topics", exact: true }).click();
  await page.getByRole("searchbox").fill("payments");
  await link(page, "payments").click();
  await link(page, "Delete records").click();
  await expect(field(page, "Topics")).toHaveValue("payments");
  await review(page);

  await expectColumn(page, "Partitions", "New start", shown);
  await expect(page.getByRole("note")).toContainText("billing is stopped and has not read");
  await confirm(page, "payments");
  await apply(page, /^Delete [\d,]+ records$/);
  expect(await witness.startOffsets("payments")).toEqual(ends);

  await page.reload();
  await expectColumn(page, "Partitions", "Read back", shown);
  await expectColumn(page, "Partitions", "Outcome", ["verified", "verified", "verified"]);

  const address = page.url();
  await page.goto(`${CLUSTER}/activity`);
  await link(page, "Delete records from payments").first().click();
  await expect(page).toHaveURL(address);
});

test("Enter does nothing until the name is typed", async ({ page, witness }) => {
  const topic = await stock(page, witness, unique("typed"));
  await page.goto(form("delete-records", { topics: topic }));
  await review(page);
  const plan = page.url();
  const applies: string[] = [];
  page.on("request", (request) => {
    if (request.url().includes("/apply")) applies.push(request.url());
  });

  const name = field(page, `Type ${topic} to confirm`);
  for (const text of ["", topic.slice(0, -1), topic.toUpperCase(), `${topic}x`]) {
    await name.fill(text);
    await name.press("Enter");
    await expect(button(page, "Delete 300 records")).toBeDisabled();
  }
  expect(await witness.startOffsets(topic)).toEqual([0, 0, 0]);
  expect(applies).toEqual([]);

  await name.fill(topic);
  await expect(button(page, "Delete 300 records")).toBeEnabled();
  await name.press("Enter");
  await expect(page.getByRole("status").getByText("succeeded")).toBeVisible();
  expect(await witness.startOffsets(topic)).toEqual([100, 100, 100]);

  await page.goto(plan);
  await expect(link(page, "See the result")).toBeVisible();
  await expect(button(page, "Delete 300 records")).toHaveCount(0);
});

test("one offset for ticked partitions, after going back to the form", async ({ page, witness }) => {
  const topic = await stock(page, witness, unique("offset"));
  await page.goto(form("delete-records"));
  await choose(page, "Up to an offset");
  await page.getByRole("searchbox").fill(topic);
  await tickBox(page, topic).check();
  await tickBox(page, "0").check();
  await tickBox(page, "2").check();
  await field(page, "Offset").fill("101");
  await review(page);
  await expect(page.getByRole("alert")).toContainText("Offset 101 is past the end of the log");
  await expect(button(page, "Nothing to apply")).toBeDisabled();

  await button(page, "Back").click();
  await expect(field(page, "Topics")).toHaveValue(topic);
  await expect(field(page, "Partitions")).toHaveValue("0, 2");
  await expect(field(page, "Offset")).toHaveValue("101");
  await field(page, "Offset").fill("40");
  await review(page);
  await confirm(page, topic);
  await apply(page, "Delete 80 records");
  expect(await witness.startOffsets(topic)).toEqual([40, 0, 40]);
});

test("a blank offset leaves its partition alone", async ({ page, witness }) => {
  const topic = await stock(page, witness, unique("each"));
  await page.goto(form("delete-records", { topics: topic }));
  await choose(page, "An offset for each partition");
  await field(page, `Offset for ${topic} partition 0`).fill("7");
  await field(page, `Offset for ${topic} partition 2`).fill("lots");
  await button(page, "Review").click();
  await expect(page.getByRole("alert")).toContainText(`${topic} partition 2: "lots" is not`);
  await expect(field(page, `Offset for ${topic} partition 2`)).toBeFocused();

  await field(page, `Offset for ${topic} partition 2`).fill("30");
  await review(page);
  await expectColumn(page, "Partitions", "Partition", [`${topic}-0`, `${topic}-2`]);
  await confirm(page, topic);
  await apply(page, "Delete 37 records");
  expect(await witness.startOffsets(topic)).toEqual([7, 0, 30]);
});

test("a file is pasted, or uploaded as PowerShell writes it", async ({ page, witness }) => {
  const topic = await stock(page, witness, unique("file"));
  const row = (partition: number, offset: number) => JSON.stringify({ topic, partition, offset });
  await page.goto(form("delete-records"));
  await choose(page, "From a JSON file");
  await field(page, "JSON").fill(`{"partitions": [\n${row(0, 5)},\n${row(1, -2)}]}`);
  await button(page, "Review").click();
  await expect(page.getByRole("alert")).toContainText("line 3: offset: -2 is negative");

  await upload(page, Buffer.from([0x7b, 0xff, 0x7d]));
  await expect(page.getByText("file: is not UTF-8 text")).toBeVisible();
  await expect(field(page, "JSON")).toHaveValue("");

  const text = `{"version": 1, "partitions": [${row(0, 5)}, ${row(1, -1)}]}`;
  await upload(page, Buffer.from(`\ufeff${text}`, "utf16le"));
  await expect(field(page, "JSON")).toHaveValue(text);
  await review(page);
  await confirm(page, topic);
  await apply(page, "Delete 105 records");
  expect(await witness.startOffsets(topic)).toEqual([5, 100, 0]);
});

test("of three topics chosen by a pattern, the compacted one is refused", async ({ page, witness }) => {
  const stem = unique("policy");
  const policies = { a: "delete", b: "compact,delete", c: "compact" };
  for (const [suffix, policy] of Object.entries(policies)) {
    await stock(page, witness, `${stem}-${suffix}`, { partitions: 1, configs: { "cleanup.policy": policy } });
  }
  await page.goto(form("delete-records"));
  await page.getByRole("searchbox").fill(`${stem}-?`);
  await button(page, "Tick 3 topics").click();
  await review(page);

  await expect(page.getByRole("alert")).toContainText("delete and recreate it");
  await expectColumn(page, "Partitions", "Status", ["will change", "will change compacted", "refused compact only"]);
  await confirm(page, "default");
  await apply(page, "Delete 200 records", "partial");
  const starts = Object.keys(policies).map((suffix) => witness.startOffsets(`${stem}-${suffix}`));
  expect(await Promise.all(starts)).toEqual([[100], [100], [0]]);
});

test("records that a running group has not read go only once that risk is ticked", async ({ page, witness }) => {
  const [topic, group] = [await stock(page, witness, unique("risk"), { partitions: 2 }), unique("reader")];
  await witness.commit(group, topic, [100, 60]);
  await witness.startConsumer({ kind: "classic", group, topics: [topic], paused: true });
  await page.goto(form("delete-records", { topics: topic }));
  await review(page);

  await expect(page.getByRole("note")).toContainText(`${group} is running and has not read`);
  await expect(page.getByRole("note")).toContainText("40 records");
  await expectColumn(page, "Partitions", "Status", ["will change", "left out unread records"]);
  await expect(button(page, "Delete 100 records")).toBeVisible();

  await page.getByRole("checkbox", { name: "unread-records" }).check();
  await confirm(page, topic);
  await apply(page, "Delete 200 records");
  expect(await witness.startOffsets(topic)).toEqual([100, 100]);
});

test("a long plan is paged and filtered, and still applied whole", async ({ page, witness }) => {
  const topic = await stock(page, witness, unique("wide"), { partitions: 60, records: 0 });
  const filled = [...Array(60).keys()].filter((partition) => partition !== 55);
  await witness.produce(topic, 2, { partitions: filled });
  await page.goto(form("delete-records", { topics: topic, mode: "offset", offset: "1" }));
  await review(page);

  await expect(table(page, "Partitions").getByRole("row")).toHaveCount(51);
  await button(page, "Next").click();
  await expect(page.getByText("51–60 of 60")).toBeVisible();
  await page.getByRole("searchbox").fill(topic);
  await expect(page.getByText("1–50 of 60")).toBeVisible();
  await tickBox(page, "Refused or at risk (1)").check();
  await expectColumn(page, "Partitions", "Partition", [`${topic}-55`]);

  await confirm(page, topic);
  await apply(page, "Delete 59 records", "partial");
  expect((await witness.startOffsets(topic)).filter((start) => start === 1)).toHaveLength(59);
});

test("bad input names its field, and is kept", async ({ page }) => {
  const cases: [Record<string, string>, string, string][] = [
    [{}, "Topics", "topics: choose at least one"],
    [{ topics: "orders, a b" }, "Topics", 'topics: "a b" is not a topic name'],
    [{ topics: "orders", partitions: "0, one" }, "Partitions", '"one" is not a partition number'],
    [{ topics: "orders", partitions: "," }, "Partitions", "names no partition"],
    [{ topics: "orders", mode: "offset" }, "Offset", "offset: is empty"],
    [{ topics: "orders", mode: "offset", offset: "-1" }, "Offset", "offset: -1 is negative"],
    [{ topics: "orders", mode: "offset", offset: "1.2E+15" }, "Offset", "may have rounded it"],
    [{ topics: "orders", mode: "age", age: "0" }, "Age", "age: must be at least 1"],
    [{ topics: "orders", mode: "time", time: "2026-02-30 10:00" }, "Time", "is not a time"],
    [{ topics: "orders", mode: "time", time: "2026-02-03 10:00", zone: "Mars/Olympus" }, "Zone", "is not a zone"],
    [{ topics: "orders", mode: "time", time: "2026-07-03 10:00", zone: "BST" }, "Zone", "is not a zone"],
    [{ topics: "orders", mode: "time", time: "2026-03-29 02:30", zone: "Europe/Paris" }, "Time", "never happens"],
    [{ topics: "orders", mode: "time", time: "2026-10-25 02:30", zone: "Europe/Paris" }, "Time", "happens twice"],
    [{ topics: "orders", method: "recreate", partitions: "0" }, "Partitions", "empties whole topics"],
    [{ mode: "file" }, "JSON", "file: is empty"],
  ];
  for (const [preset, name, message] of cases) {
    await page.goto(form("delete-records", preset));
    await button(page, "Review").click();
    await expect(page.getByRole("alert")).toContainText(message);
    await expect(field(page, name)).toBeFocused();
    await expect(field(page, name)).toHaveAttribute("aria-invalid", "true");
    await expect(field(page, name)).toHaveValue(preset[name.toLowerCase()] ?? "");
  }
});

test("internal and misspelt topics are refused with the way forward", async ({ page }) => {
  await page.goto(form("delete-records", { topics: "__consumer_offsets, odrers" }));
  await review(page);
  await expect(page.getByRole("alert")).toContainText("delete the group instead");
  await expect(page.getByRole("alert")).toContainText("There is no topic odrers");
  await expect(button(page, "Nothing to apply")).toBeDisabled();
});

test("an expired plan cannot be applied, but can be made again", async ({ page, witness }) => {
  const topic = await stock(page, witness, unique("expiry"));
  await page.clock.install();
  await page.goto(form("delete-records", { topics: topic }));
  await review(page);
  await confirm(page, topic);
  await expect(button(page, "Delete 300 records")).toBeEnabled();

  await page.clock.fastForward("16:00");
  await expect(page.getByText("This plan has expired")).toBeVisible();
  await expect(button(page, "Delete 300 records")).toBeDisabled();
  const expired = page.url();
  await button(page, "Review again").click();
  await expect(page).not.toHaveURL(expired);
  await expect(heading(page)).toHaveText(`Delete records from ${topic}`);
});
