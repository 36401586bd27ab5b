import { readFileSync } from "node:fs";
import { isAbsolute, join, posix } from "node:path";
import type { JsonObject } from "@rejoin/protocol";
import type { Environment } from "../../environment.ts";
import { asObject, asText, parseObject } from "../../read/fields.ts";
import { inFiles } from "../../storage/files.ts";
import { type Format, type Header, type HeaderReader, UUID, variable } from "../format.ts";
import { piDamage } from "./pi-damage.ts";
import { PiReader } from "./pi-reader.ts";

const expand = (path: string, { home }: Environment): string => path.replace(/^~(?=$|[/\\])/, () => home);
const agentDirOf = (environment: Environment): string =>
  expand(variable(environment, "PI_CODING_AGENT_DIR") ?? "~/.pi/agent", environment);

/** Those that the person has told pi to keep sessions in. The first wins. */
function chosenFoldersOf(environment: Environment): string[] {
  const fromVariable = expand(variable(environment, "PI_CODING_AGENT_SESSION_DIR") ?? "", environment);
  const fromSettings = expand(asText(settingsOf(environment)?.sessionDir), environment);
  // A relative setting names another folder for each project that pi is started in.
  return [fromVariable, isAbsolute(fromSettings) ? fromSettings : ""].filter(Boolean);
}

/** pi too goes on without settings that it cannot read. */
function settingsOf(environment: Environment): JsonObject | null {
  try {
    return parseObject(new TextDecoder().decode(readFileSync(join(agentDirOf(environment), "settings.json"))));
  } catch {
    return null;
  }
}

export const pi: Format = {
  unsigned: "It has no session line and no message line.",
  roots(environment) {
    const roots = new Set([...chosenFoldersOf(environment), join(agentDirOf(environment), "sessions")]);
    return [...roots] as [string, ...string[]];
  },
  storage: inFiles({ endings: [".jsonl"] }),
  // A folder that is named for sessions holds them directly.
  relocate: async (ownPath, { environment }) =>
    chosenFoldersOf(environment).length > 0 ? posix.basename(ownPath) : ownPath,
  createHeaderReader: (path) => new PiHeader(path),
  createReader: (conversation, { memory }) => new PiReader(conversation, memory),
  keyOf: (entry) => asText(entry.id),
  attach: (entry, parentId) => ({ ...entry, parentId }),
  damage: piDamage,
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
