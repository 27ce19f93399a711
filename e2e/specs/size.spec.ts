import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync, constants } from "node:zlib";
import { expect, test } from "@playwright/test";

const DIST = join(import.meta.dirname, "../../frontend/dist");

/** As a release build compresses its assets. A debug build spends less time on them. */
const params = { [constants.BROTLI_PARAM_QUALITY]: 11, [constants.BROTLI_PARAM_LGWIN]: 22 };

test("the whole page is a download of at most 450 kB", () => {
  const files = readdirSync(DIST, { withFileTypes: true }).filter((file) => file.isFile());
  expect(files.map(({ name }) => name)).toContainEqual(expect.stringMatching(/\.wasm$/));
  let bytes = 0;
  for (const { name } of files) {
    const plain = readFileSync(join(DIST, name));
    bytes += (name === "index.html" ? plain : brotliCompressSync(plain, { params })).length;
  }
  console.log(`The page is ${bytes.toLocaleString("en")} bytes.`);
  expect(bytes).toBeLessThanOrEqual(450_000);
});
