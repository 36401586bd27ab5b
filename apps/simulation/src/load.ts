import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import { build, type Plugin } from "esbuild";
import { applyEdits, type Edit, fromRoot } from "./edit.ts";
import { SMALL_LIMITS } from "./small-limits.ts";
import type { simulate } from "./world/simulate.ts";

export type Simulate = typeof simulate;

const ENTROPY = fromRoot("apps/simulation/src/world/entropy.ts");

/** Bundles a copy of the simulation and the product, with small limits, seeded ids and any further edits. */
export async function loadSimulation(edits: Edit[] = []): Promise<Simulate> {
  // As deep as the server's bundle, from where the store finds its migrations.
  const outfile = fromRoot(`apps/simulation/dist/${randomUUID()}.js`);
  await build({
    entryPoints: [fromRoot("apps/simulation/src/world/simulate.ts")],
    outfile,
    bundle: true,
    platform: "node",
    format: "esm",
    logLevel: "error",
    plugins: [substitutions(applyEdits([...SMALL_LIMITS, ...edits]))],
  });
  try {
    return (await import(pathToFileURL(outfile).href)).simulate;
  } finally {
    await rm(outfile);
  }
}

function substitutions(sources: Map<string, string>): Plugin {
  return {
    name: "substitutions",
    setup(bundler) {
      bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => {
        const contents = sources.get(path);
        return contents === undefined ? undefined : { contents, loader: "ts" };
      });
      bundler.onResolve({ filter: /^(nanoid|node:crypto)$/ }, ({ importer }) =>
        importer === ENTROPY ? undefined : { path: ENTROPY },
      );
      // Libraries stay outside, so that all the copies share them.
      bundler.onResolve({ filter: /^[@a-z]/ }, async ({ path, kind, resolveDir, pluginData }) => {
        if (pluginData === "resolving" || /^(@rejoin\/|node:)/.test(path)) return undefined;
        const found = await bundler.resolve(path, { kind, resolveDir, pluginData: "resolving" });
        return { path: pathToFileURL(found.path).href, external: true, sideEffects: false };
      });
    },
  };
}
