import { expect, test } from "../support";
import {
  CLUSTER, amount, apply, button, choose, column, expectColumn, field, form, heading, link, review,
  stalledMove, table, tickBox, unique,
} from "./helpers";

const RATE = "leader.replication.throttled.rate";

const file = (topic: string, replicas: number[], log_dirs?: string[]) =>
  JSON.stringify({ version: 1, partitions: [{ topic, partition: 0, replicas, log_dirs }] });

test.beforeEach(({ witness }) => witness.clearMoves());

test("a file's throttled move shows its progress, and a higher throttle ends it", async ({ page, witness }) => {
  const topic = unique("filed");
  await witness.createTopic(topic, { assignment: [[1]] });
  await witness.produce(topic, 3000, { size: 10_000 });
  await page.goto(`${CLUSTER}/moves`);
  await link(page, "Move from a file").click();
  await field(page, "JSON").fill(file(topic, [2]));
  await amount(page, "Throttle", 300, "KiB/s");
  await review(page);

  await expectColumn(page, "Moves", "To copy", ["28.6 MiB"]);
  const replicas = async (title: string) => (await column(page, "Load", title)).map(Number);
  const before = await replicas("Replicas");
  expect((await replicas("Replicas after")).map((after, at) => after - (before[at] ?? 0))).toEqual([-1, 1, 0]);
  await apply(page, "Start 1 move");
  expect(await witness.moves()).toMatchObject([{ topic, adding: [2], removing: [1] }]);
  expect(await witness.overrides({ broker: 1 })).toHaveProperty([RATE], "307200");

  await link(page, "Follow the moves").click();
  await expectColumn(page, "Moves", "To copy", ["28.6 MiB"]);
  await expect(table(page, "Moves")).toContainText(/iB\/s\d+ (s|min)/, { timeout: 30_000 });
  await link(page, "Change throttle").click();
  await field(page, "Throttle").fill("500");
  await review(page);
  expect(await column(page, "Settings", "After")).toContain("524288000 (500.0 MiB/s)");
  await apply(page, /^Change \d throttle settings$/);
  await expect.poll(() => witness.assignment(topic)).toEqual([[2]]);
  await expect.poll(() => witness.overrides({ broker: 1 })).toEqual({});
});

test("moves are generated to spread a topic, to add replicas and to drain a broker", async ({ page, witness }) => {
  const topic = unique("crowded");
  await witness.createTopic(topic, { assignment: [[1], [1]] });
  const brokers = async () => (await witness.assignment(topic)).map((it) => it.toSorted().join("")).sort();
  await page.goto(`${CLUSTER}/topics/${topic}`);
  await link(page, "Move partitions").click();
  await tickBox(page, "2").check();
  await tickBox(page, "3").check();
  await review(page);
  await apply(page, "Start 2 moves");
  await expect.poll(brokers).toEqual(["2", "3"]);

  await page.goto(form("generate-moves", { topics: topic }));
  await choose(page, "Change the replication factor");
  await field(page, "Replication factor").fill("3");
  await review(page);
  await apply(page, "Start 2 moves");
  await expect.poll(brokers).toEqual(["123", "123"]);

  // The other tests need the broker's replicas where they are, so this one is only reviewed.
  await page.goto(CLUSTER);
  await table(page, "Brokers").getByRole("link", { name: "Drain" }).last().click();
  await review(page);
  await expect(heading(page)).toHaveText("Drain broker 3");
  await page.getByRole("searchbox").fill("shipments");
  const held = (await witness.assignment("shipments")).flatMap((it, at) => (it.includes(3) ? [`shipments-${at}`] : []));
  await expectColumn(page, "Moves", "Partition", held);
});

test("a ticked move is cancelled, and then that of a file", async ({ page, witness }) => {
  const [ticked, filed] = await Promise.all([stalledMove(witness), stalledMove(witness)]);
  await page.goto(`${CLUSTER}/moves`);
  await expect(table(page, "Moves").getByRole("checkbox")).toHaveCount(2);
  await tickBox(page, `Tick ${ticked}-0`).check();
  await button(page, "Cancel 1 ticked").click();
  await apply(page, "Cancel 1 move");
  expect((await witness.moves()).map((move) => move.topic)).toEqual([filed]);

  await button(page, "Undo").click();
  await apply(page, "Put back 1 placement");
  expect(await witness.moves()).toHaveLength(2);

  await page.goto(form("start-moves", { file: file("shipments", [3, 2, 1]) }));
  await review(page);
  await button(page, "Add to the moves in flight").click();
  await expect(button(page, "Start 1 move")).toBeEnabled();

  await page.goto(`${CLUSTER}/moves`);
  await link(page, "Cancel from a file").click();
  await field(page, "JSON").fill(file(filed, [2]));
  await review(page);
  await apply(page, "Cancel 1 move");
  expect((await witness.moves()).map((move) => move.topic)).toEqual([ticked]);
  expect(await witness.assignment(filed)).toEqual([[1]]);
});

test("a move between disks is started, listed and cancelled", async ({ page, witness }) => {
  const topic = unique("disks");
  await witness.createTopic(topic, { assignment: [[3]] });
  await witness.produce(topic, 3000, { size: 10_000 });
  const from = (await witness.logDirs(topic))[0]?.dir ?? "";
  const to = from.replace(/[ab]$/, (disk) => (disk === "a" ? "b" : "a"));
  await page.goto(form("start-moves", { file: file(topic, [3], [to]) }));
  await amount(page, "Disk throttle", 1, "KiB/s");
  await review(page);
  await apply(page, "Start 1 move");
  expect(await witness.logDirs(topic)).toMatchObject([{ dir: from }, { dir: to, future: true }]);

  await link(page, "Follow the moves").click();
  await button(page, "Between disks").click();
  await expect(table(page, "Disk moves")).toContainText(`from${from}to${to}`);
  await tickBox(page, `Tick ${topic}-0`).check();
  await button(page, "Cancel 1 ticked").click();
  await apply(page, "Cancel 1 move");
  expect(await witness.logDirs(topic)).toMatchObject([{ dir: from, future: false }]);
});

test("a throttle that no move needs is found and cleared", async ({ page, witness }) => {
  await witness.alterConfigs({ broker: 2 }, { [RATE]: "4096" });
  await page.goto(`${CLUSTER}/moves`);
  await link(page, "Clear throttles").click();
  await review(page);
  await expectColumn(page, "Settings", "Before", ["4096 (4.0 KiB/s)"]);
  await apply(page, "Release 1 throttle setting");
  expect(await witness.overrides({ broker: 2 })).toEqual({});
});

test("the preferred leader is elected", async ({ page, witness }) => {
  const topic = unique("led");
  await witness.createTopic(topic, { assignment: [[1, 2]] });
  await witness.startMoves([{ topic, partition: 0, replicas: [2, 1] }]);
  await page.goto(`${CLUSTER}/moves`);
  await link(page, "Elect leaders").click();
  await choose(page, "Chosen topics");
  await field(page, "Topics").fill(topic);
  await review(page);
  await expectColumn(page, "Leaders", "Leader", ["1"]);
  await apply(page, "Elect 1 preferred leader");
  expect((await witness.topic(topic)).partitions[0]?.leader).toBe(2);
});
