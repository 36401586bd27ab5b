// An agent remembers its edits, and cannot see that a person has taken them back. So its next prompt names the files.
import { join, relative } from "node:path";
import { MAX_LISTED_FILES } from "@rejoin/link";
import { pathsBetween } from "./compare.ts";
import { contains, overlap, toText } from "./paths.ts";
import type { Checkpoint } from "./shadow.ts";
import type { Shelf } from "./shelf.ts";
import { keyOf, type Span } from "./spans.ts";

export interface BeginningTurn {
  conversationId: string;
  /** The checkpoints of the conversation's earlier turns. A fork has inherited some from another conversation. */
  earlierIds: string[];
  folder: string;
  /** The folder as it is now, if a checkpoint could be taken. */
  now: Checkpoint | undefined;
}

/**
 * The files that restores have changed since the conversation's last turn, from whichever conversation they were asked
 * for, and any that the last turn did not pass on. It gives one more than a prompt lists, to show that there are
 * others.
 */
export async function findUntoldPaths(shelf: Shelf, turn: BeginningTurn): Promise<string[]> {
  const { conversationId, earlierIds, folder, now } = turn;
  const spans = shelf.spans.all;
  const last = spans.findLast(
    ({ kind, id, conversationIds }) =>
      kind === "turn" && (conversationIds.includes(conversationId) || earlierIds.includes(id)),
  );
  // It has had no turn here. If it has had turns and they have been pruned, every restore that is left came after them.
  if (!last && earlierIds.length === 0) return [];

  const restored = new Set<string>();
  const since = spans.filter((span) => span.order >= (last?.order ?? 0) && overlap(span.folder, folder));
  for (const { folder: restoredIn, before, after, restore } of withoutUndone(since)) {
    if (!restore) continue;
    for (const path of await pathsBetween(shelf.shadowOf(restoredIn), before, after ?? restore.target)) {
      const file = join(restoredIn, toText(path));
      if (contains(folder, file)) restored.add(relative(folder, file));
    }
  }
  // A file that is just as the agent left it is no news, as in a fork that went back with its files.
  if (restored.size > 0 && now && last?.after && last.folder === folder) {
    const changed = new Set([...(await pathsBetween(shelf.shadowOf(folder), last.after, now))].map(toText));
    for (const path of restored) if (!changed.has(path)) restored.delete(path);
  }
  return [...new Set([...(last?.untoldPaths ?? []), ...restored])].slice(0, MAX_LISTED_FILES + 1);
}

/** A restore and its Undo cancel out. */
function withoutUndone(spans: Span[]): Iterable<Span> {
  const standing = new Map<string, Span>();
  for (const span of spans) {
    const { restore } = span;
    const cancels = restore?.isUndo && restore.isFinished && standing.delete(restore.of);
    if (!cancels) standing.set(keyOf(span), span);
  }
  return standing.values();
}
