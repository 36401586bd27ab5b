import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

/** The text of the program that takes a large folder's checkpoint. */
export function bundleTakeProgram(): string {
  const entryPoints = [fileURLToPath(new URL("../src/checkpoints/take-program.ts", import.meta.url))];
  const options = { bundle: true, platform: "node", target: "node20", format: "esm", minify: true } as const;
  return buildSync({ entryPoints, ...options, write: false }).outputFiles[0]?.text ?? "";
}
