import { readdir, realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, posix } from "node:path";
import type { JsonObject } from "@rejoin/protocol";
import { isMissing } from "../../disk/source-file.ts";
import type { Environment } from "../../environment.ts";
import { unfoldDocuments } from "../../read/documents.ts";
import { asObject, asText } from "../../read/fields.ts";
import type { FindSession } from "../../storage/storage.ts";
import { type Format, type Header, type HeaderReader, variable } from "../format.ts";
import { isSessionLine } from "./journal.ts";
import { OpencodeReader } from "./opencode-reader.ts";
import { inDatabase, isDatabase, isSessionId, sessionsIn } from "./storage.ts";

const DATABASE = "opencode.db";

function databaseOf(environment: Environment): string {
  const data = variable(environment, "XDG_DATA_HOME") ?? join(environment.home, ".local", "share");
  const named = variable(environment, "OPENCODE_DB") ?? DATABASE;
  return isAbsolute(named) ? named : join(data, "opencode", named);
}

const findSession: FindSession = async (sessionId, root, findings, environment) => {
  const unread = (error: unknown): [] => {
    if (!isMissing(error)) findings.unreadable++;
    return [];
  };
  // One of another name is not read, so the session could be there.
  if (!isDatabase(databaseOf(environment))) findings.unreadable++;
  for (const name of (await readdir(root).catch(unread)).filter(isDatabase)) {
    const sessions = await realpath(join(root, name)).then(sessionsIn).catch(unread);
    findings.isInUse = true;
    if (sessions.some(({ id }) => id === sessionId)) return join(root, name, sessionId);
  }
  return null;
};

export const opencode: Format = {
  unsigned: "It has no session with a message.",
  roots: (environment) => [dirname(databaseOf(environment))],
  storage: inDatabase,
  toLines: unfoldDocuments,
  createHeaderReader: (path) => new OpencodeHeader(path),
  createReader: (conversation, { memory }) => new OpencodeReader(conversation, memory),
  // A message has a line for each change, and the reader knows a repeat by itself.
  keyOf: () => "",

  async relocate(ownPath, { environment }) {
    const isNamed = variable(environment, "OPENCODE_DB") !== undefined;
    return isNamed ? `${basename(databaseOf(environment))}/${posix.basename(ownPath)}` : ownPath;
  },

  sessions: { variable: "XDG_DATA_HOME", isId: isSessionId, otherIds: "absent", find: findSession },
  resumeCommand: (sessionId) => ["opencode", "--session", sessionId],
};

class OpencodeHeader implements HeaderReader {
  signed = false;
  readonly #path: string;
  #session: JsonObject = {};

  constructor(path: string) {
    this.#path = path;
  }

  get complete(): boolean {
    return this.signed;
  }

  read(record: JsonObject): void {
    if (isSessionLine(record)) this.#session = asObject(record.info);
    // An export on one line has its messages in it.
    this.signed ||=
      isSessionId(asText(this.#session.id)) && Boolean(record.parts ?? asObject([record.messages].flat()[0]).parts);
  }

  header(): Header {
    const { id, parentID, directory } = this.#session;
    const database = posix.dirname(this.#path);
    return {
      sourceId: asText(id),
      sessionId: asText(parentID) ? null : asText(id),
      parentSourceId: asText(parentID) || null,
      base: null,
      workspace: asText(directory) || null,
      branch: null,
      // Builds from other channels have a database each.
      ownPath: `${isDatabase(database) ? posix.basename(database) : DATABASE}/${id}`,
    };
  }
}
