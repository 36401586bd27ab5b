// opencode's tables, as the objects that its own export gives.
import type { JsonObject } from "@rejoin/protocol";
import { examine, type FileState } from "../../disk/source-file.ts";
import { type Query, readSqlite } from "../../disk/sqlite.ts";
import { asCount, asText, parseObject } from "../../read/fields.ts";

/** A session changes at its end, so its state is taken from its last few messages, and costs the same at any length. */
const STATES = `
  with latest as (
    select session.id as session_id, message.id, message.time_updated from session join message on message.id in (
      select id from message where session_id = session.id order by time_created desc, id desc limit 3
    ) where ?1 in ('', session.id)
  ), ends as (
    select session_id, max(max(latest.time_updated), coalesce(max(part.time_updated), 0)) as time, count(part.id) as parts
    from latest left join (select id, message_id, time_updated from part) part on part.message_id = latest.id
    group by session_id
  )
  select id, parent_id, session.rowid as ino, max(time_updated, coalesce(time, 0)) as time, parts,
    (select count(*) from message where session_id = session.id) as messages
  from session left join ends on ends.session_id = session.id where ?1 in ('', id)`;

export interface ListedSession {
  id: string;
  parentId: string;
  /** As if it were a file, whose size is its number of messages. */
  stats: FileState;
}

export interface RowMark {
  id: string;
  updatedAt: number;
}

/** A session, with its messages and their parts in order, but without what those hold. */
export interface Outline {
  info: JsonObject;
  stats: FileState;
  messages: (RowMark & { parts: RowMark[] })[];
}

export async function listSessions(database: string): Promise<ListedSession[]> {
  const [rows = []] = await read(database, [STATES, ""]);
  return rows.map((row) => ({ id: asText(row.id), parentId: asText(row.parent_id), stats: statsOf(row) }));
}

export async function readOutline(database: string, id: string): Promise<Outline | null> {
  const [columns = []] = await read(database, ["select name from pragma_table_info('session')"]);
  const names = columns.map(({ name }) => asText(name)).filter((name) => /^\w+$/.test(name));
  const fields = names.map((name) => `'${name}', "${name}"`).join();
  const [[session] = [], [state] = [], messages = [], parts = []] = await read(
    database,
    [`select cast(json_object(${fields}) as blob) as data from session where id = ?`, id],
    [STATES, id],
    ["select id, time_updated from message where session_id = ? order by time_created, id", id],
    ["select id, message_id, time_updated from part where session_id = ? order by id", id],
  );
  if (!session || !state) return null;
  const markOf = (row: JsonObject): RowMark => ({ id: asText(row.id), updatedAt: asCount(row.time_updated) });
  const byId = new Map(messages.map((row) => [row.id, { ...markOf(row), parts: [] as RowMark[] }]));
  for (const part of parts) byId.get(part.message_id)?.parts.push(markOf(part));
  return { info: infoOf(JSON.parse(textOf(session.data))), stats: statsOf(state), messages: [...byId.values()] };
}

/** Those of the messages and parts that are still there, by id. */
export async function readRows(database: string, ids: string[]): Promise<Map<string, JsonObject>> {
  const wanted = "where id in (select value from json_each(?))";
  const rows = await read(
    database,
    [
      `select id, session_id, null as message_id, cast(data as blob) as data from message ${wanted}`,
      JSON.stringify(ids),
    ],
    [`select id, session_id, message_id, cast(data as blob) as data from part ${wanted}`, JSON.stringify(ids)],
  );
  return new Map(
    rows.flat().map(({ id, session_id: sessionID, message_id: messageID, data }) => {
      const text = textOf(data);
      const fields = parseObject(text) ?? { unreadable: text };
      return [asText(id), { ...fields, id, sessionID, messageID: messageID ?? undefined }];
    }),
  );
}

async function read(database: string, ...queries: Query[]): Promise<JsonObject[][]> {
  return readSqlite(database, (await examine(database)).ino, ...queries);
}

/** Text is read as bytes, since a title that was cut in the middle of a character is not UTF-8. */
function textOf(blob: unknown): string {
  return Buffer.from((blob ?? []) as Uint8Array).toString();
}

function statsOf({ ino, messages, time, parts }: JsonObject): FileState {
  return { ino: asCount(ino), size: asCount(messages), mtimeMs: asCount(time), ctimeMs: asCount(parts) };
}

/** A column that is null, or that an older version lacks, is left out. */
function infoOf(row: JsonObject): JsonObject {
  const value = (column: string): unknown => row[column] ?? undefined;
  const json = (column: string): unknown => parseObject(`{"value":${row[column]}}`)?.value ?? undefined;
  const count = (column: string): number => asCount(row[column]);
  const ifSet = (column: string, fields: JsonObject): unknown => (value(column) === undefined ? undefined : fields);
  return {
    id: row.id,
    slug: value("slug"),
    projectID: value("project_id"),
    workspaceID: value("workspace_id"),
    directory: value("directory"),
    path: value("path"),
    parentID: value("parent_id"),
    title: value("title"),
    agent: value("agent"),
    model: json("model"),
    version: value("version"),
    summary: ifSet("summary_files", {
      additions: count("summary_additions"),
      deletions: count("summary_deletions"),
      files: count("summary_files"),
      diffs: json("summary_diffs"),
    }),
    cost: value("cost"),
    tokens: ifSet("tokens_input", {
      input: count("tokens_input"),
      output: count("tokens_output"),
      reasoning: count("tokens_reasoning"),
      cache: { read: count("tokens_cache_read"), write: count("tokens_cache_write") },
    }),
    share: ifSet("share_url", { url: row.share_url }),
    metadata: json("metadata"),
    revert: json("revert"),
    permission: json("permission"),
    time: {
      created: value("time_created"),
      updated: value("time_updated"),
      compacting: value("time_compacting"),
      archived: value("time_archived"),
    },
  };
}
