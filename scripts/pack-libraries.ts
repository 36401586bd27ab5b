// Packs the libraries that work outside the workspace. Inside it they are imported as source.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, parse, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

type Versions = Record<string, string>;
interface Manifest {
  name: string;
  version: string;
  description: string;
  sideEffects?: boolean;
  exports: Versions;
  dependencies?: Versions;
  peerDependencies?: Versions;
  peerDependenciesMeta?: object;
}

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const LIBRARIES = ["client", "react", "plugin-sdk", "ai-sdk"];
const CLIENT = "@rejoin/client";

const read = (name: string): Manifest => JSON.parse(readFileSync(join(ROOT, "packages", name, "package.json"), "utf8"));

/** The protocol is bundled in. The client is an optional peer, so that npm never looks for it in a registry. */
function packedManifest(source: Manifest): Omit<Manifest, "exports"> & Record<string, unknown> {
  const { name, version, description, sideEffects, exports, peerDependencies, peerDependenciesMeta } = source;
  const { [CLIENT]: client, "@rejoin/protocol": _bundled, ...dependencies } = source.dependencies ?? {};
  const builtFrom = (file: string): Versions => ({
    types: `./types/${basename(name)}/${file}.d.ts`,
    default: `./dist/${file}.js`,
  });
  return {
    ...{ name, version, description, license: "MIT", type: "module", sideEffects },
    exports: Object.fromEntries(Object.entries(exports).map(([path, file]) => [path, builtFrom(parse(file).name)])),
    imports: { "#protocol": { types: "./types/protocol/index.d.ts" } },
    dependencies: { ...read("protocol").dependencies, ...dependencies },
    peerDependencies: { ...peerDependencies, ...(client && { [CLIENT]: version }) },
    peerDependenciesMeta: { ...peerDependenciesMeta, ...(client && { [CLIENT]: { optional: true } }) },
  };
}

function copyTypes(from: string, to: string): void {
  for (const file of readdirSync(from, { recursive: true, encoding: "utf8" }).filter((one) => one.endsWith(".d.ts"))) {
    const types = readFileSync(join(from, file), "utf8").replaceAll('"@rejoin/protocol"', '"#protocol"');
    mkdirSync(dirname(join(to, file)), { recursive: true });
    writeFileSync(join(to, file), types);
  }
}

const destination = resolve(process.argv[2] ?? join(ROOT, "dist"));
const scratch = mkdtempSync(join(tmpdir(), "rejoin-pack-"));
mkdirSync(destination, { recursive: true });
execFileSync("npx", ["tsc", "-p", "tsconfig.libraries.json", "--outDir", scratch], { cwd: ROOT, stdio: "inherit" });

for (const name of LIBRARIES) {
  const source = read(name);
  const manifest = packedManifest(source);
  const folder = join(scratch, `packed-${name}`);
  await build({
    absWorkingDir: join(ROOT, "packages", name),
    entryPoints: Object.values(source.exports),
    outdir: join(folder, "dist"),
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "neutral",
    target: "es2022",
    jsx: "automatic",
    external: Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }),
  });
  for (const part of [name, "protocol"]) copyTypes(join(scratch, part, "src"), join(folder, "types", part));
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest, null, 2));
  copyFileSync(join(ROOT, "LICENSE"), join(folder, "LICENSE"));
  copyFileSync(join(ROOT, "packages", name, "README.md"), join(folder, "README.md"));
  const packed = execFileSync("npm", ["pack", "--silent", "--pack-destination", destination], { cwd: folder });
  console.log(join(destination, String(packed).trim()));
}
rmSync(scratch, { recursive: true });
