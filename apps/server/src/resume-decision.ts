import { type Conversation, DEFAULT_PAGE_ROWS, RejoinError, type ResumeDecision } from "@rejoin/protocol";
import { type Access, readPreferences, type Store } from "@rejoin/store";

const MAX_CANDIDATES = 10;

export interface ResumeRequest {
  userId: string;
  workspace: string;
  /** A conversation's id, or its agent's own. */
  conversation?: string;
  /** The workspace's newest, whatever the setting says. */
  continue?: boolean;
  fresh?: boolean;
}

/** Which conversation to start in. It reads only the store, and never fails: at worst, it starts fresh and says why. */
export async function decideResume(store: Store, request: ResumeRequest): Promise<ResumeDecision> {
  const named = request.conversation?.trim();
  if (named) return openNamed(store, request.userId, named);
  if (request.fresh && !request.continue) return silent("fresh");

  let candidates: Conversation[];
  try {
    if (!request.continue && !(await readPreferences(store.settings)).autoResume) return silent("disabled");
    const query = {
      workspace: request.workspace,
      archived: false,
      used: true,
      subagents: false,
      limit: MAX_CANDIDATES,
    };
    candidates = (await store.listConversations(request.userId, query)).conversations;
  } catch (error) {
    return startFresh("unreadable", 0, `the conversations could not be listed. ${(error as Error).message}`);
  }

  const decision = await walk(store, request, candidates);
  const gotWhatWasAsked = request.continue && decision.decision === "resume";
  // Even then, one that was passed over is worth a word.
  return gotWhatWasAsked
    ? { ...decision, decision: "explicit", receipt: decision.skipped ? decision.receipt : null }
    : decision;
}

async function openNamed(store: Store, userId: string, named: string): Promise<ResumeDecision> {
  const conversationId = await resolveId(store, named).catch(() => named);
  const found = await store.getConversation({ conversationId, userId }).catch(RejoinError.from);
  const failure = found instanceof RejoinError ? found : null;
  if ("trashedAt" in found && found.trashedAt) return startFresh("none", 0, `${nameOf(found)} is in the trash.`);
  // Any other failure may pass, and the conversation's own page tries again.
  if (failure?.code !== "not_found") return silent("explicit", conversationId);
  return startFresh("none", 0, `there is no conversation with the id ${named}.`);
}

async function resolveId({ transcripts }: Store, id: string): Promise<string> {
  return (await transcripts.findByAnyId(id)) ?? (await transcripts.findBegunAs(id)) ?? id;
}

async function walk(
  store: Store,
  { userId, workspace }: ResumeRequest,
  candidates: Conversation[],
): Promise<ResumeDecision> {
  const failures: string[] = [];
  for (const candidate of candidates) {
    const skipped = failures.length;
    const loaded = await load(store, { conversationId: candidate.id, userId }).catch(({ message }: Error) => {
      failures.push(`${nameOf(candidate)}: ${message}`);
    });
    if (!loaded) continue;
    // The list and the record disagree, so nothing further down that list can be trusted either.
    if (loaded.workspace !== workspace) {
      return startFresh("workspace_mismatch", skipped, `${nameOf(loaded)} belongs to another workspace.`);
    }
    const passedOver = skipped > 0 ? `, and skipped ${skipped} newer that could not be read` : "";
    return {
      decision: "resume",
      conversationId: loaded.id,
      skipped,
      receipt: oneLine(`Resumed ${nameOf(loaded)}${passedOver}.`),
    };
  }
  if (failures.length === 0) return startFresh("none", 0, `there is nothing to resume in ${workspace}.`);
  return startFresh(
    "unreadable",
    failures.length,
    `${failures.length} could not be read. The newest is ${failures[0]}`,
  );
}

/** The reads with which a page opens it. */
async function load(store: Store, access: Access): Promise<Conversation> {
  await store.readMessages(access, { limit: DEFAULT_PAGE_ROWS });
  await store.readTurns(access, { limit: DEFAULT_PAGE_ROWS });
  return store.getConversation(access);
}

function silent(decision: ResumeDecision["decision"], conversationId: string | null = null): ResumeDecision {
  return { decision, conversationId, skipped: 0, receipt: null };
}

function startFresh(decision: ResumeDecision["decision"], skipped: number, why: string): ResumeDecision {
  return { decision, conversationId: null, skipped, receipt: oneLine(`Starting fresh: ${why}`) };
}

const nameOf = ({ title }: Conversation): string => `“${title.trim() || "Untitled"}”`;
const oneLine = (text: string): string => text.replace(/\s+/g, " ");
