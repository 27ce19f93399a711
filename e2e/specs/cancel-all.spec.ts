import type { Page } from "@playwright/test";
import { expect, test } from "../support";
import { CLUSTER, apply, button, column, expectColumn, stalledMove, table } from "./helpers";

const cancelAll = (page: Page) =>
  page.getByRole("banner").getByRole("button", { name: "Cancel all moves" }).click();

const RATE = "leader.replication.throttled.rate";

test("two clicks from any page revert every move and clear its throttles", async ({ page, witness }) => {
  // Beside the demo's own moves, unless an earlier test has cancelled those.
  const topic = await stalledMove(witness);
  const moves = await witness.moves();
  await page.goto(`${CLUSTER}/groups`);
  await cancelAll(page);

  await expectColumn(page, "Replicas", "Partition", moves.map((it) => `${it.topic}-${it.partition}`));
  expect(await column(page, "Replicas", "Before")).toContain("2 arriving 1 leaving");
  await expect(page.getByRole("note")).toContainText("log-dir moves");
  await apply(page, /^Cancel \d+ moves?$/);

  expect(await witness.moves()).toEqual([]);
  for (const move of moves) {
    const { partitions } = await witness.topic(move.topic);
    const original = move.replicas.filter((broker) => !move.adding.includes(broker));
    expect(partitions[move.partition]?.replicas).toEqual(original);
  }
  expect(await witness.overrides({ topic })).toEqual({});
  expect(await witness.overrides({ broker: 1 })).not.toHaveProperty([RATE]);
  await expectColumn(page, "Replicas", "Outcome", moves.map(() => "verified"));
});

test("throttles stay when they are to be preserved", async ({ page, witness }) => {
  await witness.clearMoves();
  const topic = await stalledMove(witness);
  await page.goto(`${CLUSTER}/moves`);
  await expect(table(page, "Moves").getByRole("link")).toHaveText([`${topic}-0`]);
  await button(page, "Cancel all moves").click();

  const preserve = page.getByRole("switch", { name: "Preserve throttles" });
  await expect(page.getByRole("table", { name: "Settings" })).toBeVisible();
  await preserve.click();
  await expect(preserve).toBeChecked();
  await expect(page.getByRole("table", { name: "Settings" })).toHaveCount(0);
  await apply(page, "Cancel 1 move");

  expect(await witness.moves()).toEqual([]);
  expect(await witness.overrides({ broker: 1 })).toHaveProperty([RATE], "1");
  await page.goBack();
  await expect(page.getByText("No partition is being moved")).toBeVisible();
  await witness.clearMoves();
});

test("a move begun after the review is left, and can be cancelled too", async ({ page, witness }) => {
  await witness.clearMoves();
  await stalledMove(witness);
  await page.goto("/");
  await cancelAll(page);
  await expect(button(page, "Cancel 1 move")).toBeEnabled();
  const late = await stalledMove(witness);
  await apply(page, "Cancel 1 move", "partial");
  await expect(page.getByText(`Not cancelled, having begun after the review: ${late}-0`)).toBeVisible();
  expect((await witness.moves()).map((move) => move.topic)).toEqual([late]);

  await button(page, "Cancel these too").click();
  await apply(page, "Cancel 1 move");
  expect(await witness.moves()).toEqual([]);

  await cancelAll(page);
  await expect(page.getByText("No partition is being moved between brokers.")).toBeVisible();
  await expect(button(page, "Nothing to apply")).toBeDisabled();
});
