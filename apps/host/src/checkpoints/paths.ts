// A file's name is bytes, which need not be UTF-8. So a path from git is held as Latin-1, one character for each byte.
import type { Stats } from "node:fs";
import { lstat } from "node:fs/promises";

/** From a checkpoint's folder, with a character for each byte. */
export type BytePath = string;

/** What a restore writes a file as, until it is whole. */
export const PARTIAL_NAME = ".rejoin-restoring";

export const toBytePath = (text: string): BytePath => Buffer.from(text).toString("latin1");
export const toText = (path: BytePath): string => Buffer.from(path, "latin1").toString();
export const onDisk = (folder: string, path: BytePath): Buffer =>
  Buffer.from(`${toBytePath(folder)}/${path}`, "latin1");

export const isPartial = (path: BytePath): boolean => path === PARTIAL_NAME || path.endsWith(`/${PARTIAL_NAME}`);

/** The outermost first, and without the checkpoint's own folder. */
export function parentsOf(path: BytePath): BytePath[] {
  const parents: BytePath[] = [];
  for (let end = path.indexOf("/"); end > 0; end = path.indexOf("/", end + 1)) parents.push(path.slice(0, end));
  return parents;
}

/** Both are full paths. */
export function contains(outer: string, inner: string): boolean {
  return inner === outer || inner.startsWith(outer.endsWith("/") ? outer : `${outer}/`);
}

/** Whether two folders share any files. */
export const overlap = (a: string, b: string): boolean => contains(a, b) || contains(b, a);

/** Null if nothing is there. */
export function look(folder: string, path: BytePath): Promise<Stats | null> {
  return lstat(onDisk(folder, path)).catch((error: NodeJS.ErrnoException) =>
    error.code === "ENOENT" || error.code === "ENOTDIR" ? null : Promise.reject(error),
  );
}

/** Of git's output with `-z`. */
export const fieldsOf = (output: string): string[] => output.split("\0").slice(0, -1);
export const asFields = (fields: string[]): string => fields.map((field) => `${field}\0`).join("");
