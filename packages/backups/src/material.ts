import type { TranscriptAgent } from "@rejoin/protocol";
import type { RevisionRow, Store, StoredTranscript } from "@rejoin/store";
import { MAX_ANCESTORS, READER_VERSION } from "@rejoin/transcripts";
import type { IdOf } from "./transcript-ids.ts";

/** A revision's first bytes. */
export interface Part {
  revision: RevisionRow;
  size: number;
}

/** The revisions of its own transcript that a conversation shows. */
export interface Shown {
  /** What the file held before it lost history, oldest first. */
  overwritten: Part[];
  /** Read last, and followed as it grows. */
  revision: RevisionRow;
}

interface Lineage {
  /** Oldest first, each with how much of it is inherited. */
  ancestors: (Part & { stored: StoredTranscript })[];
  /** False if any of that is not in the backup. */
  isWhole: boolean;
}

/** All the bytes that a conversation is read from. */
export interface Material extends Shown {
  agent: TranscriptAgent;
  lineage: Lineage;
}

/** How every basis of today's readers begins. */
export const CURRENT_READERS = `reader ${READER_VERSION} `;
export const INCOMPLETE = "incomplete";

/** Names the material, however far its last revision has grown. */
export function basisOf({ revision, overwritten, lineage }: Material): string {
  const earlier = [...lineage.ancestors, ...overwritten].map((part) => `${part.revision.id}:${part.size}`);
  return CURRENT_READERS + [...(lineage.isWhole ? [] : [INCOMPLETE]), ...earlier, revision.id].join(" ");
}

export const agentOf = ({ conversation }: StoredTranscript): TranscriptAgent =>
  conversation.sourceAgent as TranscriptAgent;

export const alone = (revision: RevisionRow): Shown => ({ overwritten: [], revision });

export const partsOf = ({ overwritten, revision }: Shown): Part[] => [
  ...overwritten,
  { revision, size: revision.size },
];

/** The one that has the session's beginning, and so its header. */
export const firstOf = ({ overwritten, revision }: Shown): RevisionRow => overwritten[0]?.revision ?? revision;

/** Undefined once a deleted transcript's bytes have been removed. */
export function shownOf({ conversation: { reading }, revisions }: StoredTranscript): Shown | undefined {
  const numbered = (wanted?: number): RevisionRow | undefined => revisions.find(({ number }) => number === wanted);
  const revision = numbered(reading?.revision) ?? revisions[0];
  const overwritten = (reading?.overwritten ?? []).flatMap(({ number, size }) => {
    const earlier = numbered(number);
    return earlier ? { revision: earlier, size } : [];
  });
  return revision && { overwritten, revision };
}

export async function materialOf(store: Store, stored: StoredTranscript, shown: Shown, idOf: IdOf): Promise<Material> {
  return { ...shown, agent: agentOf(stored), lineage: await lineageOf(store, stored, firstOf(shown), idOf) };
}

async function lineageOf(store: Store, stored: StoredTranscript, revision: RevisionRow, idOf: IdOf): Promise<Lineage> {
  const lineage: Lineage = { ancestors: [], isWhole: true };
  const visited = new Set([stored.transcript.id]);
  // A fork counts its base's bytes, so it keeps to the revisions that it first fitted, whatever becomes of their files.
  const pinned = firstShownOf(stored) === revision ? (stored.conversation.reading?.ancestors ?? []) : [];
  for (let base = revision.source?.base; base; base = lineage.ancestors[0]?.revision.source?.base) {
    const id = await idOf(agentOf(stored), base.sourceId);
    const ancestor = visited.has(id) || visited.size > MAX_ANCESTORS ? null : await store.transcripts.load(id);
    const continued = ancestor && (ancestor.revisions.find((one) => pinned.includes(one.id)) ?? firstShownOf(ancestor));
    lineage.isWhole &&= Boolean(continued && continued.size >= base.bytes);
    if (!continued) break;
    visited.add(id);
    lineage.ancestors.unshift({ stored: ancestor, revision: continued, size: Math.min(base.bytes, continued.size) });
  }
  return lineage;
}

function firstShownOf(stored: StoredTranscript): RevisionRow | undefined {
  const shown = shownOf(stored);
  return shown && firstOf(shown);
}
