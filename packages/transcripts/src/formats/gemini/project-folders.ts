// Gemini CLI gives each project a folder, which it once named by the hash of the project's path and now by a short name.
import { hash } from "node:crypto";
import { mkdir, readdir, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { readSmallFile, unlessMissing } from "../../disk/source-file.ts";
import { asObject, asText, parseObject } from "../../read/fields.ts";

const MARKER = ".project_root";

export const hashOf = (workspace: string): string => hash("sha256", workspace);
export const isHash = (name: string): boolean => /^[0-9a-f]{64}$/.test(name);

/** A transcript's path, divided at its project's folder. Null for one that is not in any. */
export function placeOf(path: string): { root: string; folder: string; below: string } | null {
  const [, project, below] = /^(.+)[/\\](chats(?:[/\\][^/\\]+){1,2})$/.exec(path) ?? [];
  return project && below ? { root: dirname(project), folder: basename(project), below } : null;
}

export async function findWorkspace(path: string): Promise<string | null> {
  const { root, folder } = placeOf(path) ?? {};
  if (!root || !folder) return null;
  const isIts = ([workspace, name]: [string, string]): boolean => name === folder || hashOf(workspace) === folder;
  return (await ownerOf(root, folder)) || ((await readRegistry(root)).find(isIts)?.[0] ?? null);
}

/** On its first start after an upgrade, Gemini CLI copies a project's old folder, and leaves it be. */
export async function copyOf(path: string): Promise<string | null> {
  const place = placeOf(path);
  if (!place || !isHash(place.folder)) return null;
  const [, name] = (await readRegistry(place.root)).find(([workspace]) => hashOf(workspace) === place.folder) ?? [];
  return name ? join(place.root, name, place.below) : null;
}

/** The folder in which Gemini CLI will look for a workspace's sessions, by the rules with which it chooses one. */
export async function folderFor(root: string, workspace: string, former: string): Promise<string> {
  const registry = await readRegistry(root);
  const [, registered] = registry.find(([path]) => path === workspace) ?? [];
  if (registered && ["", workspace].includes(await ownerOf(root, registered))) return registered;
  for (const name of (await unlessMissing(readdir(root))) ?? []) {
    if ((await ownerOf(root, name)) === workspace) return name;
  }
  // An old version looks there, and a new one begins by copying it.
  if (former === hashOf(workspace)) return former;

  const words = basename(workspace)
    .toLowerCase()
    .match(/[a-z0-9]+/g);
  const slug = words?.join("-") ?? "project";
  for (let count = 0; ; count++) {
    const name = count === 0 ? slug : `${slug}-${count}`;
    if (!registry.some(([, taken]) => taken === name) && !(await ownerOf(root, name))) return name;
  }
}

/** Marks a folder as a workspace's, so that Gemini CLI takes it up, and gives it to no other project of the same name. */
export async function claim(root: string, folder: string, workspace: string): Promise<void> {
  if (isHash(folder) || (await ownerOf(root, folder))) return;
  await mkdir(join(root, folder), { recursive: true, mode: 0o700 });
  await writeFile(join(root, folder, MARKER), workspace, { flag: "wx" });
}

async function ownerOf(root: string, folder: string): Promise<string> {
  return (await readSmallFile(join(root, folder, MARKER)))?.trim() ?? "";
}

/** Each workspace, with its folder's name. */
async function readRegistry(root: string): Promise<[string, string][]> {
  const registry = parseObject((await readSmallFile(join(dirname(root), "projects.json"))) ?? "");
  return Object.entries(asObject(registry?.projects)).flatMap(([workspace, name]): [string, string][] =>
    /^[a-z0-9-]+$/.test(asText(name)) ? [[workspace, asText(name)]] : [],
  );
}
