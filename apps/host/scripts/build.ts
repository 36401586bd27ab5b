import { rmSync } from "node:fs";
import { build, type Plugin } from "esbuild";
import { V8_FLAGS } from "../src/v8-flags.ts";
import { bundleTakeProgram } from "./bundle-take-program.ts";

/** The AI SDK imports zod as one object, which would bring in its messages in every language. A host uses English. */
const englishOnly: Plugin = {
  name: "english-only",
  setup: ({ onLoad }) =>
    onLoad({ filter: /[/\\]zod[/\\]v4[/\\]locales[/\\]index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    })),
};

rmSync("dist", { recursive: true, force: true });
// One file, read whole at the start, since a host goes on running through upgrades that replace it.
await build({
  entryPoints: { host: "src/main.ts" },
  outdir: "dist",
  bundle: true,
  platform: "node",
  target: "node20",
  format: "esm",
  // Its text stays in memory. Names are kept, for the sake of stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: "external",
  lineLimit: 200,
  external: ["libsql", "node-pty"],
  plugins: [englishOnly],
  define: { TAKE_PROGRAM: JSON.stringify(bundleTakeProgram()) },
  banner: {
    js: [
      // The CommonJS dependencies in the bundle expect a `require`.
      'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
      ...V8_FLAGS.map(
        ({ flag, forNode }) =>
          `if (process.versions.node.startsWith("${forNode}")) require("node:v8").setFlagsFromString("${flag}");`,
      ),
    ].join("\n"),
  },
  logLevel: "warning",
});
