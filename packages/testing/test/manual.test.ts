import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { expect, test } from "vitest";

const ROOT = resolve(import.meta.dirname, "../../..");
const manual = readdirSync(join(ROOT, "docs"))
  .filter((name) => name.endsWith(".md"))
  .map((name) => join("docs", name));
const readmes = ["packages", "examples"]
  .flatMap((folder) => readdirSync(join(ROOT, folder)).map((name) => join(folder, name, "README.md")))
  .filter((path) => existsSync(join(ROOT, path)));
const pages = ["README.md", "CHANGELOG.md", ...manual, ...readmes];

const proseOf = (page) => readFileSync(resolve(ROOT, page), "utf8").replace(/^ *```.*?^ *```/gms, "");
const found = (page, pattern) => Array.from(proseOf(page).matchAll(pattern), (match) => match[1]);
const linksOf = (page) => found(page, /\]\(((?![a-z]+:)[^)\s]+)\)/g);
const anchorsOf = (page) =>
  found(page, /^#+ (.+)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

function leadsNowhere(page, link) {
  const [path, anchor] = link.split("#");
  const target = path ? resolve(ROOT, dirname(page), path) : resolve(ROOT, page);
  return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
}

test("every link in the manual leads to a file and a heading", () => {
  const broken = pages.flatMap((page) =>
    linksOf(page)
      .filter((link) => leadsNowhere(page, link))
      .map((link) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test("every source file that the manual names exists", () => {
  const missing = pages.flatMap((page) =>
    found(page, /`((?:apps|packages|e2e|scripts|examples)\/[\w./-]+\.tsx?)`/g)
      .filter((path) => !existsSync(join(ROOT, path)))
      .map((path) => `${page}: ${path}`),
  );
  expect(missing).toEqual([]);
});

test("the README links to every page of the manual", () => {
  const linked = linksOf("README.md").map((link) => relative(ROOT, resolve(ROOT, link.split("#")[0])));
  expect(manual.filter((page) => !linked.includes(page))).toEqual([]);
});
