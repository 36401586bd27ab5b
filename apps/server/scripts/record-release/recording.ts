// What the recorder writes for a release, and the tests read.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import type { TestServer } from "@rejoin/testing";

/** It has a folder for each release. */
export const RECORDINGS_FOLDER = fileURLToPath(new URL("../../test/released/recordings", import.meta.url));

/** The recording machine's name, whatever its real one is. */
export const HOST = "recorded";

/** It has the same path on every machine, and is empty, since a turn's checkpoint copies it into the recording. */
export const WORKSPACE = "/tmp/rejoin-recorded-workspace";

/** In the data folder. A server on PostgreSQL keeps it through an upgrade, and its conversations belong to that host. */
export const HOST_IDENTITY = "host-identity.json";

/** The custom agent's program, in the server's home. */
export const AGENT_PROGRAM = "mock-agent";

export const AWKWARD_TEXT = 'nul \0, half \ud83d, mark \uFEFF \uFFFF0041, line \u2028\r\n, "quote" \\u0000 東京 🙂';

export type Reader = "owner" | "guest";

export interface Read {
  reader: Reader;
  path: string;
  body: unknown;
}

/** What a test cannot know beforehand about the data in one database. */
export interface Facts {
  tokens: Record<Reader | "revoked", string>;
  guestId: string;
  agentSessionId: string;
  transcript: { sessionId: string; conversationId: string; revisions: Record<string, string>[] };
}

export function callWith(server: TestServer, token: string, method: string, path: string, body?: unknown) {
  return server.request(method, path, body, { authorization: `Bearer ${token}` });
}

const hashOf = (file: string): string => createHash("sha256").update(readFileSync(file)).digest("hex");

/** The hash of each file below a folder, by its path there. */
export function hashFiles(folder: string): Record<string, string> {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(files.map((file) => [relative(folder, file), hashOf(file)]));
}

export function migrationsIn(checkout: string): { tag: string; when: number; hash: string }[] {
  const journal = JSON.parse(readFileSync(join(checkout, "drizzle/meta/_journal.json"), "utf8"));
  const entries: { tag: string; when: number }[] = journal.entries;
  return entries.map(({ tag, when }) => ({ tag, when, hash: hashOf(join(checkout, "drizzle", `${tag}.sql`)) }));
}
