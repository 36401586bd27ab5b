import type { Handlers, RestoreTarget, ServerCalls } from "@rejoin/link";
import {
  type ChangeList,
  type Conversation,
  type FileRestore,
  isUnfinished,
  RejoinError,
  type RestorePreview,
  type RouteInput,
  type RouteReply,
  totalsOf,
} from "@rejoin/protocol";
import type { ChangingTurn } from "@rejoin/store";
import type { Parts } from "./parts.ts";
import { sumOfChanges } from "./sum-of-changes.ts";

const NEVER_TAKEN = "No checkpoint was taken for this turn.";
const LEFT_BEHIND = "That turn ran in another folder. Open the version that this one was moved from.";

/** Either the turn to go back before, or the restore to take back. */
type Target = Pick<RouteInput<"previewRestore">, "turnId" | "undoes">;

interface RestoreRequest extends Target {
  /** The caller's. Sent again, it finishes that restore or gives its outcome. Undo takes it as `undoes`. */
  id: string;
  /** A preview's. The restore is refused if it would now do anything else. */
  fingerprint?: string;
  /** Another conversation that is to offer the Undo, such as a fork. It need not exist yet. */
  alsoShownIn?: string;
}

/** What coding turns did to their folders, and going back on it. The caller checks that it is the owner who asks. */
export class FileChanges {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  get answers(): Pick<Handlers<ServerCalls>, "findLiveConversations" | "findNamedCheckpoints"> {
    const { turnChanges } = this.#parts.store;
    return {
      findLiveConversations: async ({ ids }) => ({ ids: await turnChanges.findLive(ids) }),
      findNamedCheckpoints: async ({ ids }) => ({ ids: await turnChanges.findNamed(ids) }),
    };
  }

  async ofTurn(conversation: Conversation, turnId: string): Promise<ChangeList> {
    const { placing, switchboard } = this.#parts;
    const turn = await this.#findTurn(conversation, turnId);
    if (isUnfinished(turn)) throw new RejoinError("conflict", "That turn has not ended yet.");
    const { changes, changeDetails } = turn;
    if (changes?.totals)
      return { files: changeDetails?.files ?? [], totals: changes.totals, missing: null, isMixed: changes.isMixed };
    // It is still stopping, or its host ended before it could tell.
    if (changes?.checkpointId && !changes.missing)
      return switchboard.call(await placing.hostOf(conversation), "listChanges", {
        checkpointId: changes.checkpointId,
      });
    const missing = [changes?.missing ?? NEVER_TAKEN, changeDetails?.cause].filter(Boolean).join(" ");
    return { files: [], totals: totalsOf([]), missing, isMixed: false };
  }

  async sum(conversation: Conversation): Promise<RouteReply<"sumChanges">> {
    return sumOfChanges(await this.#parts.store.turnChanges.list(conversation.id));
  }

  async diff(
    conversation: Conversation,
    { turnId, sinceTurnId = turnId, path, oldPath }: RouteInput<"getFileDiff">,
  ): Promise<RouteReply<"getFileDiff">> {
    const { placing, switchboard } = this.#parts;
    const firstId = await this.#checkpointOf(conversation, sinceTurnId);
    const lastId = await this.#checkpointOf(conversation, turnId);
    return switchboard.call(await placing.hostOf(conversation), "readDiff", { firstId, lastId, path, oldPath });
  }

  async preview(conversation: Conversation, target: Target): Promise<RestorePreview> {
    const { placing, switchboard } = this.#parts;
    const resolved = await this.#resolve(conversation, target);
    return switchboard.call(await placing.hostOf(conversation), "previewRestore", resolved);
  }

  /** Resolves once the files are restored. A `conflict` has the reason `no_checkpoint`, `working`, `changed` or `unfinished`. */
  async restoreFiles(conversation: Conversation, request: RestoreRequest): Promise<FileRestore> {
    const { placing, switchboard } = this.#parts;
    const { id, fingerprint, alsoShownIn } = request;
    const conversationIds = alsoShownIn ? [conversation.id, alsoShownIn] : [conversation.id];
    const input = { ...(await this.#resolve(conversation, request)), id, fingerprint, conversationIds };
    return switchboard.call(await placing.hostOf(conversation), "restoreFiles", input);
  }

  async latestRestore(conversation: Conversation): Promise<RouteReply<"getLatestRestore">> {
    const { placing, switchboard } = this.#parts;
    const host = await placing.hostOf(conversation);
    const found = await switchboard.tryCall(host, "findLatestRestore", { conversationId: conversation.id });
    return found ?? { restore: null, isCurrent: false };
  }

  async #resolve(conversation: Conversation, { turnId, undoes }: Target): Promise<RestoreTarget> {
    const ownIds = await this.#parts.store.turnChanges.listCheckpointIds(conversation.id);
    if (undoes && !turnId) return { before: { kind: "restore", id: undoes }, ownIds };
    if (!turnId || undoes) throw new RejoinError("invalid_query", 'Give either "turnId" or "undoes".');
    return { before: { kind: "turn", id: await this.#checkpointOf(conversation, turnId) }, ownIds };
  }

  async #checkpointOf(conversation: Conversation, turnId: string): Promise<string> {
    const { changes } = await this.#findTurn(conversation, turnId);
    if (changes?.checkpointId) return changes.checkpointId;
    throw new RejoinError("conflict", changes?.missing ?? (changes ? LEFT_BEHIND : NEVER_TAKEN), {
      reason: "no_checkpoint",
    });
  }

  async #findTurn(conversation: Conversation, turnId: string): Promise<ChangingTurn> {
    const turn = await this.#parts.store.turnChanges.find(conversation.id, turnId);
    if (!turn) throw new RejoinError("not_found", `There is no turn "${turnId}".`);
    return turn;
  }
}
