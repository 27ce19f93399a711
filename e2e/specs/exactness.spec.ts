import { demo, expect, test } from "../support";
import {
  CLUSTER, apply, button, download, expectColumn, form, review, stock, unique, upload,
} from "./helpers";

test("offsets that JavaScript would round stay exact", async ({ page, witness }) => {
  const [topic, group] = [await stock(page, witness, unique("far"), { partitions: 2 }), unique("ahead")];
  const offsets = ["9007199254740993", "9223372036854775805"];
  const shown = offsets.map((offset) => BigInt(offset).toLocaleString("en"));
  await witness.call("groups/commit", {
    group,
    commits: offsets.map((offset, partition) => ({ topic, partition, offset, metadata: "" })),
  });
  // As text, since parsing would round them here too.
  const held = async () => (await page.request.post(`${demo().witness}/groups/committed`, { data: { group, topic } })).text();

  await page.goto(`${CLUSTER}/groups/${group}`);
  await expectColumn(page, "Offsets", "Offset", shown.map((offset) => expect.stringContaining(offset) as unknown));

  await page.goto(form("reset-offsets", { group, topics: topic, to: "offset", offset: "9007199254740995" }));
  const sent = page.waitForRequest("**/plans");
  await review(page);
  expect((await sent).postData()).toContain("9007199254740995");
  await expectColumn(page, "Offsets", "Offset", shown);
  await apply(page, "Reset 2 partitions");
  expect(await held()).toBe("[100,100]");

  await button(page, "Undo").click();
  await apply(page, /^Put back 2 partitions/);
  await expectColumn(page, "Offsets", "Read back", shown);
  expect(await held()).toBe(`[${offsets.join(",")}]`);

  await page.goto(`${CLUSTER}/groups/${group}`);
  expect(await download(page, "Export offsets")).toBe(`${topic},0,${offsets[0]}\n${topic},1,${offsets[1]}\n`);
  await witness.call("groups/delete", { group });
});

test("an uploaded file gives one plan, however it was saved", async ({ page, witness }) => {
  const [topic, group] = [await stock(page, witness, unique("saved"), { partitions: 2 }), unique("größe")];
  await witness.commit(group, topic, [40, 40]);
  const clean = `${group},${topic},0,7\n${group},${topic},1,93\n`;
  const windows = `\ufeff${clean.replaceAll("\n", "\r\n")}`;
  const files = [clean, windows].map((text) => Buffer.from(text));
  files.push(Buffer.from(windows, "utf16le"), Buffer.from(windows, "utf16le").swap16());

  for (const file of files) {
    await page.goto(form("reset-offsets", { to: "file" }));
    await upload(page, file);
    await expect(page.getByRole("textbox", { name: "CSV" })).toHaveValue(clean);
    await review(page);
    await expectColumn(page, "Offsets", "Partition", [0, 1].map((partition) => `${topic}-${partition} ${group}`));
    await expectColumn(page, "Offsets", "New offset", ["7", "93"]);
  }
});
