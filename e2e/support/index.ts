// What a spec imports in place of "@playwright/test".

import { test as base, expect } from "@playwright/test";
import { demo } from "./demo";
import { Guard } from "./guard";
import { Witness } from "./witness";

export { expect };
export { checkAccessibility, checkEveryLook, checkTwoLooks } from "./accessibility";
export { demo } from "./demo";
export type { Witness };

export const test = base.extend<{ witness: Witness; guard: Guard }>({
  baseURL: async ({}, use) => {
    await use(demo().console);
  },

  witness: async ({}, use) => {
    const witness = new Witness(demo().witness);
    await use(witness);
    await witness.stopClients();
  },

  guard: [
    async ({ context }, use) => {
      const guard = await Guard.watch(context);
      await use(guard);
      expect(guard.problems(), "the browser reported no problem").toEqual([]);
    },
    { auto: true },
  ],
});
