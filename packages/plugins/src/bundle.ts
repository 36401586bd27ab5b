import { existsSync, realpathSync } from "node:fs";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { BuiltPlugin, MANIFEST_FILE, RejoinError, validate } from "@rejoin/protocol";
import { type BuildFailure, build, formatMessages, type Loader, type Plugin } from "esbuild";
import { readManifest } from "./manifest.ts";
import { SDK_FOLDER } from "./paths.ts";

/** A NUL, a name that is too long, or one that is both a file's and a folder's. */
const BAD_NAME_CODES = ["ERR_INVALID_ARG_VALUE", "EINVAL", "ENAMETOOLONG", "EEXIST", "EISDIR", "ENOTDIR"];

const INLINED = [".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".woff", ".woff2"];

/**
 * Bundles a plugin's entry with the shipped SDK and React. None of the plugin's code is run. For development it keeps
 * its names, and gets React's full error messages.
 */
export async function bundlePlugin(folder: string, { development = false } = {}): Promise<BuiltPlugin> {
  const manifest = await readManifest(folder);
  const root = realpathSync(folder);
  const entry = resolve(root, manifest.entry);
  if (!isInside(root, entry) || !existsSync(entry)) {
    throw new RejoinError("invalid_query", `${MANIFEST_FILE}: entry: there is no ${manifest.entry} in the folder`);
  }
  const { outputFiles } = await build({
    entryPoints: { panel: entry },
    absWorkingDir: root,
    outdir: "out",
    write: false,
    bundle: true,
    minify: !development,
    format: "esm",
    target: "es2022",
    jsx: "automatic",
    tsconfigRaw: {},
    loader: Object.fromEntries(INLINED.map((extension): [string, Loader] => [extension, "dataurl"])),
    plugins: [confinedTo(root)],
    logLevel: "silent",
  }).catch(async ({ errors, message }: BuildFailure) => {
    const explained = errors ? (await formatMessages(errors, { kind: "error" })).join("") : message;
    throw new RejoinError("invalid_query", explained.trim());
  });
  const output = (extension: string): string => outputFiles.find(({ path }) => path.endsWith(extension))?.text ?? "";
  return validate(BuiltPlugin, { manifest, script: output(".js"), style: output(".css") });
}

/** For a folder that a browser has sent: each file in base64, by its path. */
export async function bundleFiles(files: Record<string, string>): Promise<BuiltPlugin> {
  const folder = await mkdtemp(join(tmpdir(), "rejoin-plugin-"));
  try {
    for (const [name, base64] of Object.entries(files)) {
      const path = resolve(folder, name);
      if (!isInside(folder, path)) throw new RejoinError("invalid_query", `The path ${name} is outside the folder.`);
      try {
        await mkdir(dirname(path), { recursive: true });
        await writeFile(path, base64, "base64");
      } catch (error) {
        const { code = "" } = error as NodeJS.ErrnoException;
        if (!BAD_NAME_CODES.includes(code)) throw error;
        throw new RejoinError("invalid_query", `No file can have the path ${name.slice(0, 200)} (${code}).`);
      }
    }
    return await bundlePlugin(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** The bundler can read any file as text, so a plugin that could import from anywhere could carry off the owner's. */
function confinedTo(root: string): Plugin {
  const shipped = createRequire(join(SDK_FOLDER, "package.json"));
  const libraries = ["react", "react-dom", "scheduler"].map((name) => dirname(shipped.resolve(name)));
  const readable = [root, realpathSync(SDK_FOLDER), ...libraries];
  return {
    name: "rejoin",
    setup(bundler) {
      bundler.onResolve({ filter: /^(@rejoin\/plugin-sdk|react|react-dom)($|\/)/ }, ({ path }) => ({
        path: shipped.resolve(path),
      }));
      bundler.onLoad({ filter: /./, namespace: "file" }, ({ path }) =>
        readable.some((folder) => isInside(folder, path))
          ? undefined
          : { errors: [{ text: "A plugin can import only the SDK, React, and files in its own folder." }] },
      );
    },
  };
}

function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== "" && route.split(sep)[0] !== ".." && !isAbsolute(route);
}
