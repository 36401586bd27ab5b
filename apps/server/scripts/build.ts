import { rmSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: { rejoin: "src/main.ts" },
  outdir: "dist",
  bundle: true,
  // Commands load only what they use, so `rejoin login` does not wait for the server's code.
  splitting: true,
  platform: "node",
  target: "node20",
  format: "esm",
  // Native code cannot be bundled, so the root package depends on it. `pg` asks for `pg-native` only if told to.
  external: ["esbuild", "fs-native-extensions", "libsql", "pg-native", "sharp"],
  // The CommonJS dependencies in the bundle expect a `require`.
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
  logLevel: "warning",
});
