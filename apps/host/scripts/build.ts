import { rmSync } from "node:fs";
import { build } from "esbuild";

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
  banner: {
    js: [
      // The CommonJS dependencies in the bundle expect a `require`.
      'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
      // Loading or an answer would grow V8's young generation by 10 MiB or more, which an idle host would keep.
      'require("node:v8").setFlagsFromString("--semi-space-growth-factor=1");',
    ].join("\n"),
  },
  logLevel: "warning",
});
