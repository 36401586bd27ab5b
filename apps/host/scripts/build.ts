import { rmSync } from "node:fs";
import { build, type Plugin } from "esbuild";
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
      // Loading or an answer would grow V8's young generation by 10 MiB or more, which an idle host would keep.
      'require("node:v8").setFlagsFromString("--semi-space-growth-factor=1");',
      // The optimizing compiler's threads keep several MiB once they have worked, so code must run 30 times longer than
      // usual to be optimized. A flood of output gets there at once. The flag is that of Node 20's V8.
      'if (process.versions.node.startsWith("20.")) require("node:v8").setFlagsFromString("--interrupt-budget=2000000");',
    ].join("\n"),
  },
  logLevel: "warning",
});
