import { dirname, join, posix } from "node:path";
import type { JsonObject } from "@rejoin/protocol";
import { unfoldDocuments } from "../../read/documents.ts";
import { asText } from "../../read/fields.ts";
import { findByName, inFiles } from "../../storage/files.ts";
import { type Format, type Header, type HeaderReader, isUuid, variable } from "../format.ts";
import { geminiDamage } from "./gemini-damage.ts";
import { GeminiReader } from "./gemini-reader.ts";
import { joinGemini } from "./join.ts";
import { claim, copyOf, findWorkspace, folderFor, hashOf, isHash, placeOf } from "./project-folders.ts";
import { isMessage, isSessionContext, messagesIn, partsOf, textOf } from "./records.ts";
import { keepFromCleanUp } from "./retention.ts";

const isFileOf = (sessionId: string, name: string): boolean =>
  name.startsWith("session-") && name.replace(/l$/, "").endsWith(`-${sessionId.slice(0, 8)}.json`);

export const gemini: Format = {
  unsigned: "It has no session's id with a message.",
  roots: (environment) => [join(variable(environment, "GEMINI_CLI_HOME") ?? environment.home, ".gemini", "tmp")],
  storage: inFiles({
    endings: [".jsonl", ".json"],
    // A session, which is not one of the debugging logs that are named like it, or a subagent in its parent's folder.
    names: /(?<![/\\]logs)[/\\]session-[^/\\]+$|[/\\]chats[/\\][^/\\]+[/\\][\w-]+\.jsonl?$/,
    copyOf,
  }),
  toLines: unfoldDocuments,
  createHeaderReader: (path, knownId) => new GeminiHeader(path, knownId),
  createReader: (conversation, { isSubagent, memory }) => new GeminiReader(conversation, memory, isSubagent),
  // An answer is written again as its calls go on, and the reader knows a repeat of one by itself.
  keyOf: (record) => (isMessage(record) && record.type !== "gemini" ? asText(record.id) : ""),
  damage: geminiDamage,
  join: joinGemini,
  findWorkspace,

  async relocate(ownPath, { root, workspace }) {
    const [former = "", ...below] = ownPath.split("/");
    return [workspace ? await folderFor(root, workspace, former) : former, ...below].join("/");
  },

  async settle(path, { workspace, now }) {
    const place = placeOf(path);
    if (place && workspace) await claim(place.root, place.folder, workspace);
    await keepFromCleanUp(path, now);
  },

  sessions: {
    variable: "GEMINI_CLI_HOME",
    isId: isUuid,
    // It also resumes a session by its number in a list.
    otherIds: "indeterminate",
    folderOf: (path, sessionId) => join(dirname(path), sessionId),
    find: findByName({
      depth: { least: 2, most: 2 },
      isFileOf,
      choose(paths) {
        const newest = paths.filter((path) => !paths.includes(`${path}l`));
        return newest.find((path) => !isHash(placeOf(path)?.folder ?? "")) ?? newest[0];
      },
    }),
  },

  resumeCommand: (sessionId) => ["gemini", "--resume", sessionId],
};

class GeminiHeader implements HeaderReader {
  readonly #path: string;
  readonly #knownId: string;
  #metadata: JsonObject = {};
  #context = "";
  #hasMessage = false;

  constructor(path: string, knownId = "") {
    this.#path = path;
    this.#knownId = knownId;
  }

  /** Every start of Gemini CLI leaves a file, which has only the context until something is said. */
  get signed(): boolean {
    return this.#hasMessage && this.#id !== "";
  }

  get complete(): boolean {
    return this.signed;
  }

  /** A file that is deleted while Gemini CLI runs comes back with no metadata. */
  get #id(): string {
    return asText(this.#metadata.sessionId) || this.#knownId;
  }

  read(record: JsonObject): void {
    if (asText(record.sessionId) && !this.#metadata.sessionId) this.#metadata = record;
    for (const { type, content } of messagesIn(record)) {
      const text = textOf(partsOf(content));
      if (isSessionContext(text)) this.#context = text;
      else this.#hasMessage ||= type === "user" || type === "gemini";
    }
  }

  header(): Header {
    const { kind, projectHash, directories } = this.#metadata;
    const id = this.#id;
    const place = placeOf(this.#path);
    const [, parent] = /^chats\/(.+)\//.exec(place?.below ?? "") ?? [];
    const isSubagent = kind === "subagent" || parent !== undefined;
    // Its folders are listed in these, and the hash tells which is the project's.
    const folders = [directories, this.#context.match(/(?<=^ +- ).+/gm)].flat().map(asText);
    const name = posix.basename(this.#path);
    const ownName = isFileOf(id, name) ? name : `session-${id.slice(0, 8).replace(/\W/g, "_")}${posix.extname(name)}`;
    const folder = place?.folder || (isHash(asText(projectHash)) ? projectHash : "project");
    return {
      sourceId: id,
      sessionId: isSubagent ? null : id,
      parentSourceId: isSubagent ? (parent ?? "unknown") : null,
      base: null,
      workspace: folders.find((path) => hashOf(path) === projectHash) ?? null,
      branch: null,
      ownPath: `${folder}/${parent ? place?.below : `chats/${ownName}`}`,
    };
  }
}
