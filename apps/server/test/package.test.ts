import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const read = (path) => JSON.parse(readFileSync(new URL(`../../../${path}`, import.meta.url), "utf8"));
const rangesIn = (manifest) => ({
  ...manifest.dependencies,
  ...manifest.optionalDependencies,
  ...manifest.devDependencies,
});

test("the packed command asks for the versions that the workspaces are tested with", () => {
  const { dependencies, optionalDependencies } = read("package.json");
  const workspaces = Object.keys(read("package-lock.json").packages)
    .filter((folder) => folder && !folder.includes("node_modules"))
    .map((folder) => rangesIn(read(`${folder}/package.json`)));
  for (const [name, range] of Object.entries({ ...dependencies, ...optionalDependencies })) {
    expect([...new Set(workspaces.flatMap((ranges) => ranges[name] ?? []))], name).toEqual([range]);
  }
});

test("it depends on all that the source which it ships for plugins imports", () => {
  const needed = ["protocol", "plugin-sdk"]
    .flatMap((name) => Object.keys(read(`packages/${name}/package.json`).dependencies))
    .filter((name) => !name.startsWith("@rejoin/"));
  expect(Object.keys(read("package.json").dependencies)).toEqual(expect.arrayContaining(needed));
});
