// Runs this folder's tests on the packed library and the AI SDK that are installed in the app at REJOIN_TEST_APP.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import base from "../../../vitest.config.ts";

const installed = (path) => join(process.env.REJOIN_TEST_APP, "node_modules", path);
const { version, exports } = JSON.parse(readFileSync(installed("ai/package.json"), "utf8"));
const [major] = version.split(".");

export default defineConfig({
  root: fileURLToPath(new URL("../../..", import.meta.url)),
  test: {
    ...base.test,
    include: ["packages/ai-sdk/test/*.test.ts", `packages/ai-sdk/test/version-${major}.packed.ts`],
    alias: { ai: installed(`ai/${exports["."].import}`), "@rejoin/ai-sdk": installed("@rejoin/ai-sdk/dist/index.js") },
    maxWorkers: 1,
  },
});
