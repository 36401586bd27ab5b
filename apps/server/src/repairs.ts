import { stat } from "node:fs/promises";
import { join } from "node:path";
import { assertClosed, type CodingAgents, homeElsewhere } from "@rejoin/agents";
import type { Imports } from "@rejoin/backups";
import { RejoinError, type Repair, type RouteInput, type RouteReply } from "@rejoin/protocol";
import type { Store } from "@rejoin/store";
import { repair } from "@rejoin/transcripts";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";

const MAX_REMEMBERED_REPAIRS = 100;

interface RepairsOptions {
  store: Store;
  imports: Imports;
  coding: CodingAgents;
}

/** Repairs transcripts on the server's own machine, each while no agent has it open. */
export class Repairs {
  readonly #options: RepairsOptions;
  readonly #oneAtATime = pLimit(1);
  /** By conversation and fingerprint. Whoever asks again, having lost the reply, still needs the way to undo it. */
  readonly #made = new LRUCache<string, Repair>({ max: MAX_REMEMBERED_REPAIRS });

  constructor(options: RepairsOptions) {
    this.#options = options;
  }

  async listProblems(): Promise<RouteReply<"listProblems">> {
    const { store, imports } = this.#options;
    const problems = [];
    for (const { id, title } of await store.transcripts.listDamaged()) {
      const transcript = await imports.handlers.getTranscript({ id });
      problems.push(...transcript.problems.map((problem) => ({ conversationId: id, title, ...problem })));
    }
    return { problems };
  }

  async repair({ root, ...request }: RouteInput<"repairTranscript">): Promise<Repair> {
    const machine = this.#options.imports.machineFor(root);
    const run = (): Promise<Repair> =>
      repair({ ...machine, ...request, assertClosed: (session) => assertClosed(session, machine) }).catch(explain);
    if (request.dryRun) return run();
    return this.#oneAtATime(async () => {
      const { conversationId } = await machine.vault.call("getTranscript", request);
      const made =
        this.#made.get(`${conversationId} ${request.fingerprint}`) ?? (await this.#withoutAgent(conversationId, run));
      if (made.original !== null) this.#made.set(`${conversationId} ${made.fingerprint}`, made);
      return made;
    });
  }

  undo({ id, root, original, size }: RouteInput<"undoRepair">): Promise<void> {
    const { store, imports } = this.#options;
    const machine = imports.machineFor(root);
    return this.#oneAtATime(async () => {
      const { conversationId, agent, places, revisions } = await machine.vault.call("getTranscript", { id });
      const sessionId = (await store.transcripts.load(conversationId))?.transcript.sessionId ?? null;
      await this.#withoutAgent(conversationId, async () => {
        for (const place of places.filter((one) => one.host === machine.host && one.root === machine.root)) {
          const path = join(place.root, place.path);
          await assertClosed({ agent, sessionId, path }, machine);
          // It has the original's size if this is a resend. A compressed twin is not the file that was mended.
          const now = place.present && !path.endsWith(".zst") ? (await stat(path).catch(() => null))?.size : undefined;
          if (now === undefined || now === size || now === revisions[original - 1]?.size) continue;
          throw new RejoinError(
            "conflict",
            "The session has gone on since the repair, so undoing that would lose turns.",
          );
        }
        await imports.restore({ id: conversationId, root, revision: original, replace: true });
      });
    });
  }

  async #withoutAgent<Result>(conversationId: string, work: () => Promise<Result>): Promise<Result> {
    const { store, coding } = this.#options;
    const conversation = await store.getConversation({ conversationId, userId: null });
    const otherHost = homeElsewhere(conversation, store.roster.others)?.host;
    if (otherHost) throw new RejoinError("conflict", `This session lives on ${otherHost}. Ask that server.`);
    return coding.withoutAgent(conversationId, work);
  }
}

/** The owner can mend a full disk or a folder's permissions, if told. */
function explain(error: Error): never {
  throw error instanceof RejoinError
    ? error
    : new RejoinError("conflict", `It could not be repaired. ${error.message}`);
}
