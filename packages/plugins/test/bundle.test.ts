import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeScratchFolder, removeFolder } from "@rejoin/testing";
import { afterEach, beforeEach, expect, test } from "vitest";
import { bundleFiles, bundlePlugin, createStarter } from "../src/index.ts";

let scratch;
let folder;
let manifest;
beforeEach(async () => {
  scratch = makeScratchFolder();
  folder = join(scratch, "My Panel");
  manifest = await createStarter(folder);
});
afterEach(() => removeFolder(scratch));

const save = (name, text) => writeFileSync(join(folder, name), text);

test("the starter bundles with nothing installed, and is never written over", async () => {
  const built = await bundlePlugin(folder);
  expect(built).toMatchObject({
    manifest: { id: "my-panel", title: "My Panel" },
    style: expect.stringContaining("44px"),
  });
  expect(built.script).toContain("No prompts yet.");
  await expect(createStarter(folder)).rejects.toThrow("not empty");
});

test("a manifest saved with a byte-order mark and CRLF reads like a clean one", async () => {
  save("manifest.json", `\uFEFF${JSON.stringify(manifest, null, 2).replaceAll("\n", "\r\n")}`);
  expect((await bundlePlugin(folder)).manifest).toEqual(manifest);
});

test.each([
  [{ id: "Not An Id" }, "id:"],
  [{ title: undefined }, "title:"],
  [{ entry: "index.html" }, "entry:"],
  [{ entry: "missing.tsx" }, "entry:"],
  [{ entry: "../outside.js" }, "entry:"],
  [{ capabilities: ["read:everything"] }, "capabilities[0]:"],
])("a manifest with %j is refused, naming the field", async (fields, field) => {
  writeFileSync(join(scratch, "outside.js"), "");
  save("manifest.json", JSON.stringify({ ...manifest, ...fields }));
  await expect(bundlePlugin(folder)).rejects.toThrow(`manifest.json: ${field}`);
});

test("a build error names its file and line", async () => {
  save("panel.tsx", "\nconst = 1;");
  await expect(bundlePlugin(folder)).rejects.toThrow("panel.tsx:2");
});

test.each(["../secret.json", "./link.json"])("a plugin cannot import %s, which is outside its folder", async (path) => {
  writeFileSync(join(scratch, "secret.json"), '"secret"');
  symlinkSync(join(scratch, "secret.json"), join(folder, "link.json"));
  save("panel.tsx", `import secret from "${path}"; console.log(secret);`);
  await expect(bundlePlugin(folder)).rejects.toThrow("files in its own folder");
});

test("an uploaded file cannot land outside its folder", async () => {
  await expect(bundleFiles({ "../escaped.txt": "" })).rejects.toThrow("outside the folder");
});

test.for([["a\0"], ["a".repeat(300)], ["a", "a/b"], ["a/b", "a"]])(
  "a path that no file can have is bad input",
  async (paths) => {
    const files = Object.fromEntries(paths.map((path) => [path, ""]));
    await expect(bundleFiles(files)).rejects.toMatchObject({ code: "invalid_query" });
  },
);
