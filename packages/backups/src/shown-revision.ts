// Which of a transcript's revisions its conversation shows, and what that revision continues.
import type { DiskState, TranscriptAgent } from "@rejoin/protocol";
import type { RevisionRow, Store, StoredTranscript } from "@rejoin/store";
import { FORMATS, MAX_ANCESTORS, TranscriptReader } from "@rejoin/transcripts";
import { readStored } from "./stored-bytes.ts";
import type { IdOf } from "./transcript-ids.ts";

export interface Lineage {
  /** Oldest first, each with how much of it is inherited. */
  ancestors: { stored: StoredTranscript; revision: RevisionRow; bytes: number }[];
  /** False if any of that is not in the backup. */
  isWhole: boolean;
}

export const agentOf = ({ conversation }: StoredTranscript): TranscriptAgent =>
  conversation.sourceAgent as TranscriptAgent;

export function shownRevision({ conversation, revisions }: StoredTranscript): RevisionRow | undefined {
  return revisions.find(({ number }) => number === conversation.reading?.revision) ?? revisions[0];
}

/**
 * A rewrite takes the place of what its file held. Of files that are side by side, the longest is shown. Neither a stub
 * nor the mere beginning of what is shown ever displaces it.
 */
export async function chooseRevision(store: Store, stored: StoredTranscript, shown: RevisionRow): Promise<RevisionRow> {
  const { conversation, revisions, sightings } = stored;
  const isSighted = ({ id }: RevisionRow): boolean => sightings.some(({ revisionId }) => revisionId === id);
  const others = revisions.filter((one) => one !== shown && one.source).sort((a, b) => b.size - a.size);
  if (others.length === 0) return shown;

  const isStub = !(conversation.reading?.hasSubstance ?? (await hasSubstance(store, agentOf(stored), shown)));
  const isRewrite = ({ id }: RevisionRow): boolean => !isSighted(shown) && id === sightings[0]?.revisionId;
  const rivals = others.filter((one) => isStub || isRewrite(one) || (isSighted(one) && one.size > shown.size));
  for (const rival of rivals) {
    if ((await hasSubstance(store, agentOf(stored), rival)) && !(await isBeginningOf(store, rival, shown)))
      return rival;
  }
  return shown;
}

export function diskStateOf({ sightings }: StoredTranscript, shown: RevisionRow): DiskState {
  const present = sightings.filter((sighting) => sighting.present);
  if (present.some(({ revisionId, size }) => revisionId === shown.id && size === shown.size)) return "present";
  return present.length > 0 ? "replaced" : "gone";
}

export async function lineageOf(
  store: Store,
  stored: StoredTranscript,
  revision: RevisionRow,
  idOf: IdOf,
): Promise<Lineage> {
  const lineage: Lineage = { ancestors: [], isWhole: true };
  const visited = new Set([stored.transcript.id]);
  // A fork counts its base's bytes, so it keeps to the revisions that it first fitted, whatever becomes of their files.
  const { reading } = stored.conversation;
  const pinned = reading?.revision === revision.number ? reading.ancestors : [];
  for (let base = revision.source?.base; base; base = lineage.ancestors[0]?.revision.source?.base) {
    const id = await idOf(agentOf(stored), base.sourceId);
    const ancestor = visited.has(id) || visited.size > MAX_ANCESTORS ? null : await store.transcripts.load(id);
    const continued =
      ancestor && (ancestor.revisions.find((one) => pinned.includes(one.id)) ?? shownRevision(ancestor));
    lineage.isWhole &&= Boolean(continued && continued.size >= base.bytes);
    if (!continued) break;
    visited.add(id);
    lineage.ancestors.unshift({ stored: ancestor, revision: continued, bytes: Math.min(base.bytes, continued.size) });
  }
  return lineage;
}

async function hasSubstance(store: Store, agent: TranscriptAgent, revision: RevisionRow): Promise<boolean> {
  const reader = new TranscriptReader(FORMATS[agent], { isSubagent: true });
  for await (const bytes of readStored(store, revision)) {
    for (const _ of reader.push(bytes)) if (reader.conversation.facts.hasSubstance) return true;
  }
  return false;
}

async function isBeginningOf(store: Store, shorter: RevisionRow, longer: RevisionRow): Promise<boolean> {
  if (shorter.size >= longer.size) return false;
  let from = 0;
  for await (const bytes of readStored(store, shorter)) {
    const others: Buffer[] = [];
    for await (const other of readStored(store, longer, { from, to: from + bytes.length })) others.push(other);
    if (!bytes.equals(Buffer.concat(others))) return false;
    from += bytes.length;
  }
  return true;
}
