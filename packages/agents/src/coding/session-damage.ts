import type { SessionRecord } from "@rejoin/link";
import { type Obstacle, summaryOfProblems, TranscriptAgent } from "@rejoin/protocol";
import { DamageChecks } from "@rejoin/transcripts";

/** Holds back a prompt to a damaged session, until the person has repaired it or chosen not to. */
export class SessionDamage {
  readonly #checks = new DamageChecks();
  /** By conversation, the damage that was found last. */
  readonly #found = new Map<string, { places: string; isAccepted: boolean }>();

  async obstacleTo(session: SessionRecord & { isUpToDate: boolean }, path: string): Promise<Obstacle | null> {
    const { id, source } = session.conversation;
    // The probe can come upon an earlier file of the same session.
    if (!source || !path.includes(source.sourceId)) return null;
    // A running agent will not read the file again. So the file is checked before its prompts only if the backup shows
    // damage.
    const isTrusted = session.isUpToDate && !session.transcript?.isDamaged;
    const problems = isTrusted ? [] : await this.#checks.problemsOf(TranscriptAgent.parse(source.agent), path);
    if (problems.length === 0) {
      this.#found.delete(id);
      return null;
    }
    const places = problems.map(({ kind, line }) => `${kind} ${line}`).join();
    if (this.#found.get(id)?.places !== places) this.#found.set(id, { places, isAccepted: false });
    if (this.#found.get(id)?.isAccepted) return null;
    return { reason: "damaged", message: summaryOfProblems(problems), remedy: "repair" };
  }

  accept(conversationId: string): void {
    Object.assign(this.#found.get(conversationId) ?? {}, { isAccepted: true });
  }
}
