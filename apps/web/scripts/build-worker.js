// Adds the service worker to the export, told which build it is and which files make up that build.
import { readdir, readFile, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const id = await readFile(".next/BUILD_ID", "utf8");
const names = await readdir("out", { recursive: true });
// Mermaid and the fonts of mathematics are too large to send to everyone. The browser's own cache keeps them once used.
const files = names
  .filter((name) => /\.(js|css|svg)$/.test(name) && !name.includes("static/media/"))
  .map((name) => `/${name}`);

await writeFile("out/build.json", JSON.stringify({ build: id }));
await build({
  entryPoints: ["worker/sw.ts"],
  outdir: "out",
  bundle: true,
  define: { BUILD: JSON.stringify(id), FILES: JSON.stringify(files.sort()) },
});
