// The protocol's diff has two texts and a path. It does not say whether they are the whole file, or that the file was
// deleted or moved, so that is worked out here, from the adapters' own marks and from the file itself.
import { existsSync, readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { MessageData } from "@rejoin/protocol";

/** A larger file is not looked at. */
const MAX_FILE_BYTES = 500_000;

export type FileChange = Omit<MessageData<"diff">, "callId">;

/** What each of one turn's diffs does to its file. */
export class FileChanges {
  readonly #folder: string;
  /** Each is worked out once, when it arrives, since its file then changes. */
  readonly #known = new WeakMap<acp.Diff, FileChange>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  of(call: acp.ToolCallUpdate): FileChange[] {
    const diffs = diffsOf(call);
    // When Codex asks to move a file, the diff names its new place, and the request its old one.
    const places = (call.locations ?? []).map(({ path }) => path);
    const oldPaths = places.filter((path) => diffs.every((diff) => diff.path !== path));
    const newPaths = [...new Set(diffs.map(({ path }) => path))].filter((path) => !places.includes(path));
    return diffs.map((diff) => {
      const change = this.#known.get(diff) ?? this.#examine(diff);
      this.#known.set(diff, change);
      const oldPath = diff._meta?.kind === "update" && oldPaths[newPaths.indexOf(diff.path)];
      return oldPath ? { ...change, oldPath } : change;
    });
  }

  #examine({ path, oldText = null, newText, _meta }: acp.Diff): FileChange {
    const file = resolve(this.#folder, path);
    const kind = _meta?.kind;
    if (kind === "delete") return { path, oldText, newText: null };
    if (kind === "modify") return { path, oldText, newText };
    const content = readSmall(file);
    if (oldText === null || kind === "add") {
      // Claude Code proposes any Write as a new file, whatever is there. A file that is equal has just been written.
      const isNew = !existsSync(file) || content === "" || content === newText;
      return { path, oldText: isNew ? null : (content ?? ""), newText };
    }
    if (kind === "update" && !existsSync(file)) return { path, oldText, newText, excerpt: true, oldPath: null };
    return { path, oldText, newText, excerpt: true, firstLine: firstLineOf(content ?? "", [oldText, newText]) };
  }
}

export function diffsOf(call: acp.ToolCallUpdate | undefined): (acp.Diff & { type: "diff" })[] {
  return call?.content?.filter((part) => part.type === "diff") ?? [];
}

/** The file may be as it was before the edit or after it, so there is a number only if both texts point to one place. */
function firstLineOf(content: string, texts: string[]): number | undefined {
  const places = texts.flatMap((text) => (text ? [content.indexOf(text), content.lastIndexOf(text)] : []));
  const [place, ...others] = new Set(places.filter((one) => one >= 0));
  return place === undefined || others.length > 0 ? undefined : content.slice(0, place).split("\n").length;
}

/** At once, since the agent is about to change it. */
function readSmall(path: string): string | null {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= MAX_FILE_BYTES ? readFileSync(path, "utf8") : null;
  } catch {
    return null;
  }
}
