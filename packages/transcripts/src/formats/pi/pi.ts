import { join, posix } from "node:path";
import type { JsonObject } from "@rejoin/protocol";
import { asObject, asText } from "../../read/fields.ts";
import { type Format, type Header, type HeaderReader, UUID, variable } from "../format.ts";
import { PiReader } from "./pi-reader.ts";

export const pi: Format = {
  unsigned: "It has no session line and no message line.",
  roots(environment) {
    const expand = (path: string): string => path.replace(/^~(?=$|[/\\])/, () => environment.home);
    const agentDir = expand(variable(environment, "PI_CODING_AGENT_DIR") ?? "~/.pi/agent");
    const sessionDir = variable(environment, "PI_CODING_AGENT_SESSION_DIR");
    return sessionDir ? [expand(sessionDir), join(agentDir, "sessions")] : [join(agentDir, "sessions")];
  },
  isFlat: (environment) => variable(environment, "PI_CODING_AGENT_SESSION_DIR") !== undefined,
  createHeaderReader: (path) => new PiHeader(path),
  createReader: (conversation, { memory }) => new PiReader(conversation, memory),
  keyOf: (entry) => asText(entry.id),
  attach: (entry, parentId, known) => (known(asText(entry.parentId)) ? entry : { ...entry, parentId }),
  resumeCommand: (sessionId) => ["pi", "--session", sessionId],
};

class PiHeader implements HeaderReader {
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
    const isHeader = record.type === "session" && typeof record.id === "string";
    if (isHeader) this.#session = record;
    this.signed ||= isHeader || (record.type === "message" && typeof asObject(record.message).role === "string");
  }

  header(): Header {
    const name = posix.basename(this.#path, ".jsonl");
    const id = asText(this.#session.id) || (name.match(UUID)?.at(-1) ?? name);
    const workspace = asText(this.#session.cwd);
    const folder = posix.basename(posix.dirname(this.#path));
    const ownFolder = /^--.*--$/.test(folder)
      ? folder
      : `--${workspace
          .replace(/^[/\\]/, "")
          .replace(/[/\\:\0]/g, "-")
          .slice(0, 250)}--`;
    return {
      sourceId: id,
      sessionId: id,
      parentSourceId: null,
      base: null,
      workspace: workspace || null,
      branch: null,
      ownPath: `${ownFolder}/${name}.jsonl`,
    };
  }
}
