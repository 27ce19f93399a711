import type { BrowserContext, ConsoleMessage } from "@playwright/test";

interface ExpectedFailure {
  url: RegExp;
  status: number | "network";
  seen: boolean;
}

/** Collects the console errors, uncaught exceptions and CSP violations of a test's pages. */
export class Guard {
  private readonly found: string[] = [];
  private readonly expected: ExpectedFailure[] = [];

  static async watch(context: BrowserContext): Promise<Guard> {
    const guard = new Guard();
    await guard.alsoWatch(context);
    return guard;
  }

  async alsoWatch(context: BrowserContext) {
    context.on("console", (message) => {
      if (message.type() === "error") this.consoleError(message);
    });
    context.on("weberror", (event) => this.found.push(`uncaught: ${String(event.error())}`));
    await context.addInitScript(() => {
      addEventListener("securitypolicyviolation", (event) => {
        console.error(`CSP violation: ${event.effectiveDirective} blocked ${event.blockedURI}`);
      });
    });
  }

  /** From now on, requests that match may fail in this way, and at least one must. */
  expectFailedRequest(url: RegExp, status: number | "network") {
    this.expected.push({ url, status, seen: false });
  }

  problems(): string[] {
    const unseen = this.expected.filter((failure) => !failure.seen);
    return [
      ...this.found,
      ...unseen.map(({ url, status }) => `no request to ${String(url)} failed with ${status}`),
    ];
  }

  private consoleError(message: ConsoleMessage) {
    const text = message.text();
    const { url } = message.location();
    if (text.startsWith("Failed to load resource")) {
      const status = Number(/status of (\d+)/.exec(text)?.[1]) || "network";
      const matches = this.expected.filter((it) => it.status === status && it.url.test(url));
      for (const failure of matches) failure.seen = true;
      if (matches.length > 0) return;
    }
    this.found.push(`console error: ${text} (${url})`);
  }
}
