// Codex keeps two databases beside its rollouts, and trusts them over the files. It has no command that renews its turns.
import { readdir, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { resolveRoot } from "../../disk/resolve-root.ts";
import { unlessMissing } from "../../disk/source-file.ts";
import { withSlashes } from "../../disk/walk.ts";
import { type Format, UUID, variable } from "../format.ts";

/** Codex's own transactions take milliseconds. */
const LOCK_WAIT_MS = 2000;
/** Each is derived from the rollout. The last says how much of it has been. */
const TURN_TABLES = ["thread_items", "thread_turns", "thread_history_projection_state"];

/** In place of parameters, since libsql holds a file open for as long as it has a prepared statement. */
const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`;

export const reindex: NonNullable<Format["reindex"]> = async (path, { environment, isRewritten }) => {
  const [, home, archived] = /^(.*)\/(archived_)?sessions\//.exec(withSlashes(path)) ?? [];
  const [threadId, rolloutId] = basename(path).match(UUID) ?? [];
  if (home === undefined || !threadId) return;
  const ownHome = await resolveRoot(variable(environment, "CODEX_HOME") ?? join(environment.home, ".codex"));
  const folder = (home === withSlashes(ownHome) && variable(environment, "CODEX_SQLITE_HOME")) || home;
  const soundBytes = isRewritten ? 0 : (await stat(path)).size;
  for (const name of (await unlessMissing(readdir(folder))) ?? []) {
    const file = join(folder, name);
    if (/^state_\d+\.sqlite$/.test(name) && !archived) await change(file, unarchive(threadId, path));
    if (/^thread_history_\d+\.sqlite$/.test(name)) await change(file, forgetTurns(rolloutId ?? threadId, soundBytes));
  }
};

/** A thread that was reverted has several rollouts, and only the one that it is on may move it. */
function unarchive(threadId: string, path: string): string {
  return `update threads set rollout_path = ${literal(path)}, archived = 0, archived_at = null
    where id = ${literal(threadId)} and archived and instr(rollout_path, ${literal(basename(path, ".zst"))});`;
}

/** If they come from more than `soundBytes`. Codex derives them again when it next resumes the rollout. */
function forgetTurns(rolloutId: string, soundBytes: number): string {
  const stale = `select thread_id from thread_history_projection_state
    where thread_id = ${literal(rolloutId)} and next_rollout_byte_offset > ${soundBytes}`;
  return TURN_TABLES.map((table) => `delete from ${table} where thread_id in (${stale});`).join("");
}

/** In one transaction under SQLite's own locks, since Codex may be at work on another session. */
async function change(file: string, statements: string): Promise<void> {
  try {
    const { default: Database } = await import("libsql");
    const database = new Database(file);
    try {
      database.exec(`pragma busy_timeout = ${LOCK_WAIT_MS}; begin immediate; ${statements} commit;`);
    } finally {
      database.close();
    }
  } catch (cause) {
    const trouble = `The file is in place, but Codex's index, ${file}, could not be brought up to date`;
    throw new Error(`${trouble}: ${(cause as Error).message}`, { cause });
  }
}
