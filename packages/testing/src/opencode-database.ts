import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import Database from "libsql";

const TABLES = `
  create table session (id text primary key, parent_id text, directory text, title text, revert text, time_created integer, time_updated integer);
  create table message (id text primary key, session_id text references session on delete cascade, time_created integer, time_updated integer, data text);
  create table part (id text primary key, message_id text references message on delete cascade, session_id text, time_updated integer, data text);
  create index message_order on message (session_id, time_created, id);
  create index part_order on part (message_id, id);
  create index part_session on part (session_id);`;

/** As much of opencode's database as Rejoin needs, written as opencode would. Each write is a millisecond later. */
export class OpencodeDatabase {
  readonly path: string;
  readonly #home: string;
  readonly #database: Database.Database;
  #time = Date.UTC(2026, 0, 2);

  constructor(home: string) {
    this.#home = home;
    this.path = join(home, ".local/share/opencode/opencode.db");
    mkdirSync(dirname(this.path), { recursive: true });
    this.#database = new Database(this.path);
    this.#database.exec(`pragma journal_mode = wal; pragma synchronous = off; pragma foreign_keys = on; ${TABLES}`);
  }

  run(sql: string, ...parameters: unknown[]): void {
    this.#database.prepare(sql).run(parameters);
  }

  addSession(id: string, parentId: string | null = null): void {
    this.run("insert into session values (?, ?, ?, 'Titled', null, ?4, ?4)", id, parentId, this.#home, ++this.#time);
  }

  /** Gives its id, and those of its parts. */
  addMessage(sessionId: string, fields: object, ...parts: object[]): string[] {
    const id = `msg_${++this.#time}`;
    const data = JSON.stringify({ time: { created: this.#time }, ...fields });
    this.run("insert into message values (?, ?, ?3, ?3, ?4)", id, sessionId, this.#time, data);
    const partIds = parts.map((part) => {
      const partId = `prt_${++this.#time}`;
      this.run("insert into part values (?, ?, ?, ?, ?)", partId, id, sessionId, this.#time, JSON.stringify(part));
      return partId;
    });
    return [id, ...partIds];
  }

  updatePart(id: string, part: object): void {
    this.run("update part set data = ?, time_updated = ? where id = ?", JSON.stringify(part), ++this.#time, id);
  }

  /** A prompt and its answer. Gives the prompt's id. */
  chat(sessionId: string, text: string): string {
    const [id = ""] = this.addMessage(sessionId, { role: "user" }, { type: "text", text });
    this.addMessage(sessionId, { role: "assistant", parentID: id }, { type: "text", text: `Re: ${text}` });
    return id;
  }

  close(): void {
    this.#database.close();
  }
}
