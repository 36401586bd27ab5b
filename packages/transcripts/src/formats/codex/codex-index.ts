// Codex keeps two databases beside its rollouts, and trusts them over the files. It has no command that renews its turns.
import { readdir, readFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { parse as parseToml } from "smol-toml";
import { readLines } from "../../disk/read-lines.ts";
import { resolveRoot } from "../../disk/resolve-root.ts";
import { SourceFile, unlessMissing } from "../../disk/source-file.ts";
import { withSlashes } from "../../disk/walk.ts";
import type { Environment } from "../../environment.ts";
import { asCount, asObject, asText } from "../../read/fields.ts";
import { type Format, UUID, variable } from "../format.ts";
import { TURN_ENDS } from "./events.ts";

/** Codex's own transactions take milliseconds. */
const LOCK_WAIT_MS = 2000;
/** Each is derived from the rollout. */
const TURN_TABLES = ["thread_items", "thread_turns", "thread_realtime_items"];
/** An index that does not record where turns end keeps none of them. */
const OF_OLDER_SCHEMA = /no such (table: thread_realtime_items|column: rollout_end_)/;
/** Says how much of each rollout has been derived. */
const PROGRESS = "thread_history_projection_state";

/** In place of parameters, since libsql holds a file open for as long as it has a prepared statement. */
const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`;

export const reindex: NonNullable<Format["reindex"]> = async (path, { environment, isRewritten, keptBytes }) => {
  const [, home, archived] = /^(.*)\/(archived_)?sessions\//.exec(withSlashes(path)) ?? [];
  const [threadId, rolloutId] = basename(path).match(UUID) ?? [];
  if (home === undefined || !threadId) return;
  const folder = await findIndexFolder(home, environment);
  for (const name of (await unlessMissing(readdir(folder))) ?? []) {
    const file = join(folder, name);
    if (/^state_\d+\.sqlite$/.test(name) && !archived) await change(file, [unarchive(threadId, path)]);
    if (!/^thread_history_\d+\.sqlite$/.test(name)) continue;
    await SourceFile.use(path, async (rollout) => {
      const ends = await listTurnEnds(rollout, keptBytes);
      await change(file, rewind(rolloutId ?? threadId, isRewritten ? 0 : rollout.size, ends));
    });
  }
};

/** The setting outranks the variable. A folder that is only a copy of Codex's home leads to no index but its own. */
async function findIndexFolder(home: string, environment: Environment): Promise<string> {
  const ownHome = await resolveRoot(variable(environment, "CODEX_HOME") ?? join(environment.home, ".codex"));
  if (home !== withSlashes(ownHome)) return home;
  const setting = await readFile(join(home, "config.toml"), "utf8")
    .then((text) => asText(parseToml(text).sqlite_home))
    .catch(() => "");
  if (setting)
    return resolve(
      home,
      setting.replace(/^~(?=$|[/\\])/, () => environment.home),
    );
  return variable(environment, "CODEX_SQLITE_HOME")?.trim() ?? home;
}

/** A thread that was reverted has several rollouts, and only the one that it is on may move it. */
function unarchive(threadId: string, path: string): string {
  return `update threads set rollout_path = ${literal(path)}, archived = 0, archived_at = null
    where id = ${literal(threadId)} and archived and instr(rollout_path, ${literal(basename(path, ".zst"))});`;
}

/** Each as a row of SQL: the turn's id, the ordinal of its last line, and the byte after that line. */
async function listTurnEnds(rollout: SourceFile, upTo?: number): Promise<string[]> {
  const ends: string[] = [];
  for await (const { records, place } of readLines(rollout, upTo)) {
    const { type, turn_id } = asObject(records[0]?.payload);
    if (TURN_ENDS.includes(type))
      ends.push(`(${literal(asText(turn_id))}, ${asCount(records[0]?.ordinal)}, ${place.end})`);
  }
  return ends;
}

/**
 * Takes an index that has read more than `soundBytes` back to the last turn that is still in its place. Codex derives
 * the rest when it next resumes this rollout. It does not when it resumes a fork, which shows only the turns left here.
 */
function rewind(rolloutId: string, soundBytes: number, ends: string[]): string[] {
  const isIts = `thread_id = ${literal(rolloutId)}`;
  const lastKept = `select rollout_end_byte_offset, rollout_end_ordinal + 1 from thread_turns
    where ${isIts} and (turn_id, rollout_end_ordinal, rollout_end_byte_offset) in (values ${ends.join()})`;
  return [
    "create temp table kept as select 0 as bytes, 0 as ordinal",
    ...(ends.length > 0 ? [`insert into kept ${lastKept}`] : []),
    `delete from kept where bytes < (select max(bytes) from kept)
      or not exists (select 1 from ${PROGRESS} where ${isIts} and next_rollout_byte_offset > ${soundBytes})`,
    ...TURN_TABLES.map(
      (table) => `delete from ${table} where ${isIts} and rollout_ordinal >= (select ordinal from kept)`,
    ),
    `update ${PROGRESS} set next_rollout_byte_offset = bytes, next_rollout_ordinal = ordinal from kept where ${isIts}`,
    // A fork's ordinals do not begin at 0, and Codex asks its header only if there is no row.
    `delete from ${PROGRESS} where ${isIts} and next_rollout_byte_offset = 0`,
  ];
}

/** In one transaction under SQLite's own locks, since Codex may be at work on another session. */
async function change(file: string, statements: string[]): Promise<void> {
  try {
    const { default: Database } = await import("libsql");
    const database = new Database(file);
    try {
      database.exec(`pragma busy_timeout = ${LOCK_WAIT_MS}; begin immediate`);
      for (const statement of statements) {
        try {
          database.exec(statement);
        } catch (error) {
          if (!OF_OLDER_SCHEMA.test((error as Error).message)) throw error;
        }
      }
      database.exec("commit");
    } finally {
      database.close();
    }
  } catch (cause) {
    const trouble = `The file is in place, but Codex's index, ${file}, could not be brought up to date`;
    throw new Error(`${trouble}: ${(cause as Error).message}`, { cause });
  }
}
