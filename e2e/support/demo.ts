import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";

export interface Demo {
  console: string;
  bootstrap: string;
  witness: string;
  registry: string;
}

/**
 * Starts the demo that all tests share, and returns the way to stop it. To skip the wait while
 * writing tests, run `weir-demo --json` yourself and put the line that it prints in WEIR_DEMO.
 */
export default async function startDemo() {
  if (process.env.WEIR_DEMO) return;
  const binary = join(import.meta.dirname, "../../target/debug/weir-demo");
  // It stops when its standard input closes, so also when this process is killed.
  const child = spawn(binary, ["--json"], { stdio: ["pipe", "pipe", "inherit"] });
  await once(child, "spawn");
  const exited = once(child, "exit");
  for await (const line of createInterface(child.stdout)) {
    process.env.WEIR_DEMO = line;
    return async () => {
      child.stdin.end();
      await exited;
    };
  }
  throw new Error("the demo ended before it was ready");
}

/** The running demo's addresses. */
export function demo(): Demo {
  if (!process.env.WEIR_DEMO) throw new Error("the demo has not been started");
  return JSON.parse(process.env.WEIR_DEMO) as Demo;
}
