// Times from inside the page, so that the driver's own delays do not count.

export interface Lap {
  /** From the input to the next paint. */
  painted: number;
  /** From the input to the paint that shows its result. */
  shown: number;
}

interface Stopwatch {
  /** From the start of navigation to the paint of the first rows. */
  loaded: Promise<number>;
  /** Readies `lap` for the next input, which must scroll or change the table. */
  arm(kind: "click" | "keystroke" | "scroll"): void;
  lap?: Promise<Lap>;
  /** Readies `wait`: the time from the next click to the paint of what `selector` finds. */
  expect(selector: string): void;
  wait?: Promise<number>;
}

declare global {
  interface Window {
    stopwatch: Stopwatch;
  }
}

/** Runs in the page before its own scripts, and so can use nothing else in this file. */
export function installStopwatch() {
  // A message posted in an animation frame is handled once that frame has been rendered.
  const nextPaint = () =>
    new Promise<number>((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => resolve(performance.now());
      requestAnimationFrame(() => port2.postMessage(null));
    });

  const next = (type: string) =>
    new Promise<number>((resolve) => {
      addEventListener(type, (event) => resolve(event.timeStamp), { capture: true, once: true, passive: true });
    });

  const rows = () => [...document.querySelectorAll("main tbody, main .pager")].map((it) => it.textContent).join("");

  const until = (isShown: () => boolean) =>
    new Promise<void>((resolve, reject) => {
      const observer = new MutationObserver(() => {
        const alert = document.querySelector("main [role=alert]")?.textContent;
        if (alert && !rows()) reject(new Error(`the page says: ${alert}`));
        if (!isShown()) return;
        observer.disconnect();
        resolve();
      });
      observer.observe(document, { subtree: true, childList: true, characterData: true });
    });

  const otherRows = (before: string) => until(() => !["", before].includes(rows()));

  window.stopwatch = {
    loaded: otherRows("").then(nextPaint),
    arm(kind) {
      const events = { click: ["pointerdown", "click"], keystroke: ["keydown", "input"], scroll: ["wheel", "scroll"] } as const;
      const [input, handled] = events[kind];
      const painted = next(handled).then(nextPaint);
      const shown = kind === "scroll" ? painted : otherRows(rows()).then(nextPaint);
      this.lap = Promise.all([next(input), painted, shown]).then(([start, painted, shown]) => ({
        painted: painted - start,
        shown: shown - start,
      }));
    },
    expect(selector) {
      const shown = until(() => document.querySelector(selector) !== null).then(nextPaint);
      this.wait = Promise.all([next("click"), shown]).then(([start, shown]) => shown - start);
    },
  };
}
