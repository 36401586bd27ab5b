import type { Backups } from "@rejoin/backups";
import {
  briefingOf,
  type Handlers,
  type HostReply,
  inFull,
  MAX_LISTED_FILES,
  type ServerCalls,
  type ServerReply,
} from "@rejoin/link";
import {
  type Conversation,
  type FileKey,
  isPrompt,
  MAX_PAGE_ROWS,
  RejoinError,
  type RouteReply,
} from "@rejoin/protocol";
import type { HostRow } from "@rejoin/store";
import { readHistory, TRUSTED_AUTHORS } from "@rejoin/turns";
import type { Parts } from "./parts.ts";
import type { Sessions } from "./sessions.ts";
import { sumOfChanges } from "./sum-of-changes.ts";
import type { Workspaces } from "./workspaces.ts";

const MAX_CHECKOUTS = 8;

interface ForksParts extends Parts {
  backups: Backups;
  sessions: Sessions;
  workspaces: Workspaces;
}

/** What a conversation takes along when it goes back, to another agent or to another place. */
export class Forks {
  readonly #parts: ForksParts;

  constructor(parts: ForksParts) {
    this.#parts = parts;
  }

  async brief(conversationId: string): Promise<string> {
    const { messages: history } = await readHistory(this.#parts.store, conversationId, { authors: TRUSTED_AUTHORS });
    return briefingOf({ ...(await this.#readOutline(conversationId)), history, recordPath: "a file on your machine" });
  }

  async planMove(
    conversation: Conversation,
    to: HostRow,
    workspace: string | undefined,
  ): Promise<RouteReply<"planMove">> {
    const { placing, sessions, switchboard, workspaces } = this.#parts;
    const from = await placing.hostOf(conversation);
    const describe = async (
      host: HostRow,
      path: string | null | undefined,
      isTrusted: boolean,
    ): Promise<HostReply<"describeCheckout"> | undefined> =>
      path ? switchboard.tryCall(host, "describeCheckout", { path, isTrusted }) : null;
    const [here, there] = await Promise.all([
      describe(from, conversation.workspace, await sessions.isTrusted(from, conversation)),
      describe(to, workspace && (await workspaces.resolve(to, workspace)), false),
    ]);
    const short = (commit: string): string => commit.slice(0, 7);
    const warnings = [
      here === undefined &&
        `${from.name} is not connected. Its latest turns may be missing here, and any uncommitted changes stay behind.`,
      here?.hasChanges && "The old folder has uncommitted changes, which stay behind.",
      here?.hasChanges === null && "Any uncommitted changes in the old folder stay behind.",
      workspace && there === undefined && `${to.name} is not connected, so the new folder has not been checked.`,
      workspace && here && there === null && "The new folder is not in a git repository, as the old one is.",
      here &&
        there &&
        here.commit !== there.commit &&
        `The new folder is at commit ${short(there.commit)}, and the old one at ${short(here.commit)}.`,
    ];
    return {
      checkouts: await this.#listCheckouts(conversation, from, to),
      warnings: warnings.flatMap((one) => one || []),
    };
  }

  answersFor(host: HostRow): Pick<Handlers<ServerCalls>, "planOrigin" | "readOrigin" | "readRecord" | "readOutline"> {
    const { placing, backups } = this.#parts;
    return {
      readRecord: async ({ conversationId, after }) =>
        this.#readRecord((await placing.reach(host, conversationId)).id, after),
      readOutline: async ({ conversationId }) => this.#readOutline((await placing.reach(host, conversationId)).id),
      planOrigin: async ({ conversationId }) => {
        const id = (await this.#findOrigin(host, conversationId))?.id;
        const [planned] = id ? (await backups.planRestore({ id })).files : [];
        return planned ? [planned, ...planned.sequels].map(({ revision, size }) => ({ revision, size })) : [];
      },
      readOrigin: async ({ conversationId, ...place }) => {
        const file = (await this.#findOrigin(host, conversationId))?.file;
        if (!file)
          throw new RejoinError("not_found", "The conversation that this one was forked from has been deleted.");
        return backups.readChunk({ file, ...place });
      },
    };
  }

  /** It is the one backup of another machine's that a host may read, and only until its fork has a session. */
  async #findOrigin(host: HostRow, conversationId: string): Promise<{ id: string; file: FileKey } | null> {
    const { store, placing } = this.#parts;
    const { id, sessionId } = await placing.reach(host, conversationId);
    const fork = await store.findConversationRow(id);
    const stored = fork?.origin && !sessionId ? await store.transcripts.load(fork.origin.conversationId) : null;
    const { sourceAgent: agent, sourceId, deleted } = stored?.conversation ?? {};
    if (!stored?.transcript.sessionId || !agent || !sourceId || deleted) return null;
    // Codex's own forks and reverts only point into another file.
    if (agent === "codex" && stored.transcript.baseId) return null;
    return { id: stored.transcript.id, file: { agent, sourceId, sidecar: null } };
  }

  async #readOutline(conversationId: string): Promise<ServerReply<"readOutline">> {
    const { store } = this.#parts;
    const query = { after: 0, limit: MAX_PAGE_ROWS, authors: TRUSTED_AUTHORS, roles: ["user" as const] };
    const { rows } = await store.readMessages({ conversationId, userId: null }, query);
    const { files } = sumOfChanges(await store.turnChanges.list(conversationId));
    return {
      goal: rows.find(isPrompt)?.text ?? "",
      changedPaths: files.slice(0, MAX_LISTED_FILES).map(({ path }) => path),
    };
  }

  async #readRecord(conversationId: string, after: number): Promise<ServerReply<"readRecord">> {
    const query = { after, limit: MAX_PAGE_ROWS, authors: TRUSTED_AUTHORS };
    const { rows, hasMore, range } = await this.#parts.store.readMessages({ conversationId, userId: null }, query);
    const texts = rows.map(inFull).filter(Boolean);
    return {
      text: texts.map((text) => `${text}\n\n`).join(""),
      next: hasMore ? range.to : null,
    };
  }

  async #listCheckouts({ ownerId, project, workspace }: Conversation, from: HostRow, to: HostRow): Promise<string[]> {
    const { store, workspaces } = this.#parts;
    if (!project?.key) return [];
    const { conversations } = await store.listConversations(ownerId, { project: project.key, limit: MAX_PAGE_ROWS });
    const known = conversations.flatMap((one) => [one.workspace ?? [], one.project?.localRoot ?? []].flat());
    // A checkout is often at the same place below another machine's home.
    const [oldHome, newHome] = [from.facts?.home, to.facts?.home];
    const alike =
      oldHome && newHome && workspace?.startsWith(`${oldHome}/`) ? [newHome + workspace.slice(oldHome.length)] : [];
    const found = await workspaces.find(
      to,
      [...new Set([...alike, ...known])].filter((path) => path.startsWith("/")),
    );
    const checkouts: string[] = [];
    for (const { path, exists } of found) {
      if (!exists || (to.id === from.id && path === workspace) || checkouts.length === MAX_CHECKOUTS) continue;
      if ((await workspaces.projectOf(to, path))?.key === project.key) checkouts.push(path);
    }
    return checkouts;
  }
}
