// Consoles besides the demo's, for the states that it is never in.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Server } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base, demo, expect } from "../support";

export const TOKEN = "a-token-for-the-browser-tests";
export const WEIR = join(import.meta.dirname, "../../target/debug/weir");

export interface Console {
  origin: string;
  /** Replaces its `weir.toml`. */
  reconfigure(config: string): void;
  stop(): Promise<void>;
  start(): Promise<void>;
}

interface Fixtures {
  /** Starts `weir serve`, by default on the demo's Kafka, or else as the `weir.toml` in `config` says. */
  serve: (options: { args?: string[]; bootstrap?: string; config?: string }) => Promise<Console>;
  /** An address that drops every connection until it is opened, and then leads to Kafka. */
  gate: { address: string; open(): void };
}

export const test = base.extend<Fixtures>({
  serve: async ({ context }, use) => {
    const directory = mkdtempSync(join(tmpdir(), "weir-spec-"));
    let stop = () => Promise.resolve();
    await use(async ({ args = [], bootstrap = demo().bootstrap, config }) => {
      const [address, file] = [await freeAddress(), join(directory, "weir.toml")];
      const reconfigure = (config: string) => writeFileSync(file, config);
      if (config) reconfigure(config);
      const start = async () => {
        const source = config ? ["--config", file] : ["--bootstrap-server", bootstrap];
        const flags = ["--listen", address, ...source, "--data-dir", directory];
        const env = { ...process.env, WEIR_TOKEN: config || args.includes("--no-auth") ? undefined : TOKEN };
        const child = spawn(WEIR, ["serve", ...flags, ...args], { env, stdio: "ignore" });
        const exited = once(child, "exit");
        stop = async () => {
          child.kill("SIGKILL");
          await exited;
        };
        await expect(() => fetch(`http://${address}/healthz`)).toPass({ timeout: 15_000, intervals: [50] });
      };
      await start();
      return { origin: `http://${address}`, reconfigure, start, stop: () => stop() };
    });
    // An open page would report the end of its event stream.
    await Promise.all(context.pages().map((page) => page.goto("about:blank")));
    await stop();
    rmSync(directory, { recursive: true });
  },

  gate: async ({}, use) => {
    const kafka = new URL(`tcp://${demo().bootstrap.split(",")[0]}`);
    let isOpen = false;
    const server = createServer((client) => {
      if (!isOpen) return void client.destroy();
      const broker = connect(Number(kafka.port), kafka.hostname);
      client.on("error", () => broker.destroy()).pipe(broker);
      broker.on("error", () => client.destroy()).pipe(client);
    });
    await use({ address: await listen(server), open: () => void (isOpen = true) });
    server.close();
  },
});

export async function freeAddress() {
  const spare = createServer();
  const address = await listen(spare);
  await once(spare.close(), "close");
  return address;
}

async function listen(server: Server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}
