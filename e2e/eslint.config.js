import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(globalIgnores(["test-results"]), js.configs.recommended, {
  files: ["**/*.ts"],
  // The type-checked rules catch a forgotten `await`, which makes an assertion check nothing.
  extends: [typescript.configs.recommendedTypeChecked],
  languageOptions: {
    parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname },
  },
  // Playwright requires `{}` as the first parameter of a fixture that uses no other.
  rules: { "no-empty-pattern": ["error", { allowObjectPatternsAsParameters: true }] },
});
