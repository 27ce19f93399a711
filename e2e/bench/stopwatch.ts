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

  const otherRows = (before: string) =>
    new Promise<void>((resolve, reject) => {
      const observer = new MutationObserver(() => {
        const alert = document.querySelector("main [role=alert]")?.textContent;
        if (alert && !rows()) reject(new Error(`the page says: ${alert}`));
        if (["", before].includes(rows())) return;
        observer.disconnect();
        resolve();
      });
      observer.observe(document, { subtree: true, childList: true, characterData: true });
    });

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
  };
}
