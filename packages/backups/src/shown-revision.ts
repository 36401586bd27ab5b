// Which of a transcript's revisions its conversation is to show.
import { type DiskState, isPrompt } from "@rejoin/protocol";
import type { RevisionRow, StoredTranscript } from "@rejoin/store";
import type { ReadOp } from "@rejoin/transcripts";
import { alone, partsOf, type Shown } from "./material.ts";
import { type Entry, LIKENESSES, outlineOf, pair } from "./outline.ts";

/** Reads some revisions from their start. */
export type Read = (shown: Shown) => AsyncIterable<Iterable<ReadOp>>;

const isSpoken = ({ role, kind = "" }: Partial<Entry>): boolean =>
  (role === "user" || role === "assistant") && ["text", "tool"].includes(kind);

/**
 * A rewrite takes the place of what its file held, unless it has lost history. Then it is shown after that, once it has
 * something of its own to say. Of files that are side by side, the longest is shown. If that one is deleted, another
 * counts as its rewrite only if it was written later, since then the session went on there.
 */
export async function chooseShown(
  stored: StoredTranscript,
  shown: Shown,
  read: Read,
  chosenId?: number,
): Promise<Shown> {
  const onDisk = revisionsOnDisk(stored);
  if (onDisk.every((revision) => revision === shown.revision)) return shown;
  const isWhole = shown.overwritten.length === 0;
  if (isWhole) onDisk.sort((a, b) => b.size - a.size || Number(b === shown.revision) - Number(a === shown.revision));

  const chosen = onDisk.filter(({ id }) => id === chosenId);
  const rival = await firstWithSubstance([...chosen, ...onDisk], read);
  if (!rival || rival === shown.revision) return shown;
  if (isWhole && onDisk.includes(shown.revision)) return alone(rival);

  const spokenIn = async (one: Shown): Promise<Entry[]> => (await outlineOf(read(one))).messages.filter(isSpoken);
  const after = await spokenIn(alone(rival));
  const change = compare(await spokenIn(shown), after);
  if (change === "kept") return alone(rival);
  // The file that had lost history has been rewritten, as by a repair, and has lost no more.
  if (!isWhole && compare(await spokenIn(alone(shown.revision)), after) === "kept")
    return { ...shown, revision: rival };
  if (rival.id === chosenId) return alone(rival);
  const isBystander = isDeleted(stored, shown.revision) && rival.modifiedAt < shown.revision.modifiedAt;
  return change === "lost" || isBystander ? shown : { overwritten: partsOf(shown), revision: rival };
}

function compare(before: Entry[], after: Entry[]): "kept" | "lost" | "lost, and went on" {
  const pairs = pair(before, after, [LIKENESSES.same]);
  const kept = new Set(pairs.values());
  const lost = before.filter((entry) => !kept.has(entry));
  const firstNew = after.find((entry) => !pairs.has(entry));
  if (lost.length === 0) return "kept";
  if (!firstNew) return "lost";
  // An agent may take back part of the answer that it is writing, and write something else.
  const isTakenBack =
    ![firstNew, ...lost].some(isPrompt) && lost.every(({ turnId }) => turnId === before.at(-1)?.turnId);
  return isTakenBack ? "kept" : "lost, and went on";
}

export function diskStateOf(stored: StoredTranscript, shown: Shown): DiskState {
  const { conversation, sightings } = stored;
  const { overwritten, revision } = shown;
  const present = sightings.filter((sighting) => sighting.present);
  const isThere = present.some(({ revisionId, size }) => revisionId === revision.id && size === revision.size);
  if (isThere) return overwritten.length === 0 ? "present" : "replaced";
  if (present.some(({ partial }) => partial)) return conversation.disk ?? "present";
  return present.length === 0 || isDeleted(stored, revision) ? "gone" : "replaced";
}

/** One that was overwritten has no sighting left, since its path now names the rewrite. */
function isDeleted({ sightings }: StoredTranscript, revision: RevisionRow): boolean {
  const own = sightings.filter(({ revisionId }) => revisionId === revision.id);
  return own.length > 0 && !own.some(({ present }) => present);
}

/** Most recently modified first. One that is still arriving would seem to have lost its end. */
function revisionsOnDisk({ revisions, sightings }: StoredTranscript): RevisionRow[] {
  const ids = new Set(sightings.filter(({ present, partial }) => present && !partial).map((one) => one.revisionId));
  return [...ids].flatMap((id) => revisions.filter((revision) => revision.id === id && revision.source));
}

async function firstWithSubstance(revisions: RevisionRow[], read: Read): Promise<RevisionRow | undefined> {
  for (const revision of revisions) {
    for await (const ops of read(alone(revision))) {
      for (const op of ops) if (op.type === "message.put" && isSpoken(op.message)) return revision;
    }
  }
  return undefined;
}
