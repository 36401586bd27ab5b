import { stat } from "node:fs/promises";
import { join } from "node:path";
import { assertClosed, type CodingAgents } from "@rejoin/agents";
import type { HostInput } from "@rejoin/link";
import { RejoinError, type Repair } from "@rejoin/protocol";
import { repair } from "@rejoin/transcripts";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { explain, type MachineBackups } from "./machine-backups.ts";

const MAX_REMEMBERED_REPAIRS = 100;

interface RepairsOptions {
  backups: MachineBackups;
  coding: CodingAgents;
}

/** Repairs transcripts on this machine, each while no agent has it open. */
export class Repairs {
  readonly #options: RepairsOptions;
  readonly #oneAtATime = pLimit(1);
  /**
   * By conversation and fingerprint. A caller that lost the reply and asks again gets the same one, and so can still
   * undo.
   */
  readonly #made = new LRUCache<string, Repair>({ max: MAX_REMEMBERED_REPAIRS });

  constructor(options: RepairsOptions) {
    this.#options = options;
  }

  async repair({ root, ...request }: HostInput<"repairTranscript">): Promise<Repair> {
    const { backups, coding } = this.#options;
    const machine = backups.machineFor(root);
    const run = (): Promise<Repair> =>
      repair({ ...machine, ...request, assertClosed: (session) => assertClosed(session, machine) }).catch(
        explain("repaired"),
      );
    if (request.dryRun) return run();
    return this.#oneAtATime(async () => {
      const { conversationId } = await machine.backupApi.call("getTranscript", request);
      const made =
        this.#made.get(`${conversationId} ${request.fingerprint}`) ?? (await coding.withoutAgent(conversationId, run));
      if (made.original !== null) this.#made.set(`${conversationId} ${made.fingerprint}`, made);
      return made;
    });
  }

  undo({ id, root, original, size, sessionId }: HostInput<"undoRepair">): Promise<void> {
    const { backups, coding } = this.#options;
    const machine = backups.machineFor(root);
    return this.#oneAtATime(async () => {
      const { conversationId, agent, places, revisions } = await machine.backupApi.call("getTranscript", { id });
      await coding.withoutAgent(conversationId, async () => {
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
        await backups.restore({ id: conversationId, root, revision: original, replace: true });
      });
    });
  }
}
