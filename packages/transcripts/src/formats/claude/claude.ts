import { join, posix } from "node:path";
import type { JsonObject } from "@rejoin/protocol";
import { readSmallFile } from "../../disk/source-file.ts";
import type { Environment } from "../../environment.ts";
import { asCount, asObject, asText, isObject, parseObject } from "../../read/fields.ts";
import { findByName, inFiles } from "../../storage/files.ts";
import { type Format, type Header, type HeaderReader, isUuid, variable } from "../format.ts";
import { claudeCopying, projectFolderOf } from "./claude-copying.ts";
import { claudeDamage } from "./claude-damage.ts";
import { ClaudeReader } from "./claude-reader.ts";
import { findOriginal } from "./original.ts";

const configDirOf = (environment: Environment): string =>
  variable(environment, "CLAUDE_CONFIG_DIR") ?? join(environment.home, ".claude");

export const claude: Format = {
  unsigned: "It has no user or assistant line with a message.",
  roots: (environment) => [join(configDirOf(environment), "projects")],
  storage: inFiles({ endings: [".jsonl"], ignoredFolders: ["memory"] }),
  createHeaderReader: (path) => new ClaudeHeader(path),
  createReader: (conversation, { isSubagent, memory }) => new ClaudeReader(conversation, memory, isSubagent),
  keyOf: (line) => asText(line.uuid),
  attach: (line, parentUuid) => (line.subtype === "compact_boundary" ? line : { ...line, parentUuid }),

  /** A subagent's description goes with the subagent, and all else in a session's folder with the session. */
  ownersOf(path) {
    const owners = path.endsWith(".meta.json") ? [path.replace(/\.meta\.json$/, ".jsonl")] : [];
    for (let folder = posix.dirname(path); folder !== posix.dirname(folder); folder = posix.dirname(folder)) {
      owners.push(`${folder}.jsonl`);
    }
    return owners;
  },

  foldersAround: (path) => [posix.dirname(path)],

  async findTitle(path) {
    const meta = /\/agent-[^/]*$/.test(path) && (await readSmallFile(path.replace(/\.jsonl$/, ".meta.json")));
    return asText(parseObject(meta || "")?.description) || null;
  },

  sessions: {
    variable: "CLAUDE_CONFIG_DIR",
    isId: isUuid,
    otherIds: "absent",
    find: findByName({
      depth: { least: 1, most: 1 },
      isFileOf: (sessionId, name) => name.toLowerCase() === `${sessionId.toLowerCase()}.jsonl`,
    }),
    canMove: true,
    registry: (environment) => join(configDirOf(environment), "sessions"),
  },

  copying: claudeCopying,
  resetIn: ({ isApiErrorMessage, quotaLimits }) => (isApiErrorMessage ? asCount(asObject(quotaLimits).resetsAt) : 0),
  damage: claudeDamage,
  resumeCommand: (sessionId) => ["claude", "--resume", sessionId],
};

/** Only a UUID is sure to be unique across folders. */
const sourceIdOf = (id: string, folder: string): string => (isUuid(id) ? id : `${folder}/${id}`);

class ClaudeHeader implements HeaderReader {
  signed = false;
  readonly #path: string;
  #workspace = "";
  #branch = "";
  #sessionId = "";
  #first: JsonObject | undefined;
  #firstReply: JsonObject | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  get complete(): boolean {
    return this.signed && this.#workspace !== "" && (this.#first?.sessionKind !== "bg" || Boolean(this.#firstReply));
  }

  read(record: JsonObject): void {
    this.signed ||= (record.type === "user" || record.type === "assistant") && isObject(record.message);
    this.#workspace ||= asText(record.cwd);
    this.#branch ||= asText(record.gitBranch);
    this.#sessionId ||= asText(record.sessionId);
    if (record.uuid) this.#first ??= record;
    if (record.type === "assistant") this.#firstReply ??= record;
  }

  /** A copy that names the session that made its requests needs nothing more from that session. */
  async findBase(): Promise<Header["base"]> {
    const { sessionKind, isSidechain, uuid } = this.#first ?? {};
    const isUnmarked = this.#firstReply && !this.#firstReply.requestSessionId;
    if (sessionKind !== "bg" || isSidechain || !isUnmarked) return null;
    const original = await findOriginal(this.#path, asText(uuid));
    const folder = posix.basename(posix.dirname(this.#path));
    return original && { sourceId: sourceIdOf(original.name, folder), bytes: original.bytes };
  }

  /** A file is known by its path below the project's folder, since a subagent's lines carry its parent's id. */
  header(): Header {
    const parts = this.#path.replace(/\.jsonl$/, "").split("/");
    const name = parts.at(-1) ?? "";
    const subagents = name.startsWith("agent-") ? parts.lastIndexOf("subagents") : -1;
    const isNested = subagents > 1 && ["workflows", name].includes(parts[subagents + 1] ?? "");
    const [folder = "", session = "", ...below] = parts.slice(isNested ? subagents - 2 : -2);
    // The real name if it is in a project's folder, since the rule for naming one has varied. A stray copy has only the rule.
    const isInProject = /^([A-Za-z]-)?-/.test(folder) || parts.at(-3 - below.length) === "projects" || !this.#workspace;
    const ownFolder = (isInProject ? folder : projectFolderOf(this.#workspace)) || "-";
    const isSubagent = name.startsWith("agent-");
    const parentSourceId = isSubagent ? sourceIdOf(isNested ? session : this.#sessionId || "unknown", folder) : null;
    return {
      sourceId: isSubagent ? [parentSourceId, ...(isNested ? below : [name])].join("/") : sourceIdOf(name, folder),
      sessionId: isSubagent ? null : name,
      parentSourceId,
      base: null,
      workspace: this.#workspace || null,
      branch: this.#branch || null,
      ownPath: `${[ownFolder, session, ...below].join("/")}.jsonl`,
    };
  }
}
