// `./dev bench` runs this for as long as it times jobs.

import { defineConfig } from "@playwright/test";
import bench from "./playwright.config";

export default defineConfig({ ...bench, testMatch: "jobs.ts", timeout: 0, reporter: "dot" });
