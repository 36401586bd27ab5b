// Older versions of Claude Code copy a session's lines into a fork, and leave no mark of that in either file. Only the
// backups side by side show it, so a turn that several have is counted in one, and marked as inherited in the others.
import { IMPORTED_ID_PREFIX, type Turn } from "@rejoin/protocol";
import { allPages, type Store } from "@rejoin/store";

interface Session {
  id: string;
  turns: Turn[];
}

const keyOf = ({ startedAt, usage }: Turn): string => `${startedAt} ${usage?.inputTokens} ${usage?.outputTokens}`;

/** Takes conversations that overlap. */
export async function markCopiedTurns(store: Store, ids: string[]): Promise<void> {
  const sessions = new Map<string, Session>();
  const read = async (id: string): Promise<Session> => {
    const session = sessions.get(id) ?? { id, turns: await readImportedTurns(store, id) };
    sessions.set(id, session);
    return session;
  };
  for (const id of ids) {
    const own = await read(id);
    const counted = new Set<string>();
    for (const otherId of await store.transcripts.listOverlapping(id)) {
      const other = await read(otherId);
      if (isCopyOf(own, other)) for (const turn of other.turns) counted.add(keyOf(turn));
    }
    // A copy that has its mark has no usage, and is left as its reader gave it.
    const changed = own.turns.filter((turn) => turn.inherited !== (turn.usage !== null && counted.has(keyOf(turn))));
    if (changed.length === 0) continue;
    await store.mutate({
      conversationId: id,
      userId: null,
      bulk: true,
      needs: { turns: changed.map((turn) => turn.id) },
      apply(changeset) {
        for (const turn of changed) changeset.markInherited(turn.id, !turn.inherited);
      },
    });
  }
}

/**
 * A copy that begins later was made after a compaction. Otherwise the copy is the first to go on from what they share,
 * since a fork is made in order to be prompted. That puts all sessions in one order, so no turn is left uncounted.
 */
function isCopyOf(own: Session, other: Session): boolean {
  const parting = own.turns.findIndex((turn, index) => turn.startedAt !== other.turns[index]?.startedAt);
  if (parting < 0) return own.turns.length === other.turns.length && own.id > other.id;
  const [ownStart = "", otherStart] = [own, other].map(({ turns }) => turns[parting]?.startedAt);
  if (otherStart === undefined) return true;
  return parting === 0 ? ownStart > otherStart : ownStart < otherStart;
}

async function readImportedTurns(store: Store, conversationId: string): Promise<Turn[]> {
  const turns: Turn[] = [];
  for await (const page of allPages((query) => store.readTurns({ conversationId, userId: null }, query))) {
    turns.push(...page.filter(({ id }) => id.startsWith(IMPORTED_ID_PREFIX)));
  }
  return turns;
}
