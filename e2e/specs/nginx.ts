// A real nginx, with the configuration that Weir ships.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "../support";

/** Listens on `address`, and gives the way to stop. An `upstream` that ends in a slash strips the prefix. */
export async function startNginx(address: string, upstream: string) {
  const shipped = readFileSync(join(import.meta.dirname, "../../deploy/nginx.conf"), "utf8");
  const site = shipped.replace("proxy_pass http://127.0.0.1:8080;", `proxy_pass ${upstream};`);
  expect(site, "the shipped upstream has been replaced").not.toBe(shipped);
  const directory = mkdtempSync(join(tmpdir(), "weir-nginx-"));
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${name};`);
  writeFileSync(
    join(directory, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {}
     http { access_log off; ${folders.join(" ")} server { listen ${address};\n${site}\n} }`,
  );
  const child = spawn("nginx", ["-p", directory, "-c", "nginx.conf", "-e", "stderr"], { stdio: "ignore" });
  await once(child, "spawn");
  const exited = once(child, "exit");
  await expect(() => fetch(`http://${address}/tools/kafka/healthz`)).toPass({ timeout: 15_000, intervals: [50] });
  return async () => {
    child.kill();
    await exited;
    rmSync(directory, { recursive: true });
  };
}
