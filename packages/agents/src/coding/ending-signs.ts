import type * as acp from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import { CutShort, LimitReached } from "../agent.ts";

const CodexFailure = z.object({ codex: z.object({ threadStatus: z.object({ type: z.literal("systemError") }) }) });
/** Shorter text could be part of an error by chance. */
const MIN_ECHO_LENGTH = 12;

/**
 * Works out how a turn ended. Codex and Gemini CLI answer `end_turn` after a failure too, so it watches for their
 * signs.
 */
export class EndingSigns {
  readonly #label: string;
  /** What Codex has said since it marked its thread as failed. */
  #failure: string | null = null;
  /** Gemini CLI has retried a request, and has not since counted its tokens, as it does after each whole reply. */
  #isRetrying = false;
  #lastText = { key: "", text: "" };

  constructor(label: string) {
    this.#label = label;
  }

  /** False if the update is an error's words, and no part of the answer. */
  admits(update: acp.SessionUpdate): boolean {
    if (CodexFailure.safeParse(update._meta).success) this.#failure ??= "";
    if (update._meta?.retry === true) this.#isRetrying = true;
    if (update.sessionUpdate === "usage_update" || update.sessionUpdate === "tool_call") this.#isRetrying = false;
    if (update.sessionUpdate !== "agent_message_chunk" || update.content.type !== "text") return true;
    if (this.#failure !== null) {
      this.#failure += update.content.text;
      return false;
    }
    const key = update.messageId ?? "";
    this.#lastText = { key, text: (key === this.#lastText.key ? this.#lastText.text : "") + update.content.text };
    return true;
  }

  /** Claude Code says its error as a reply, and then fails with the same words. */
  isEchoed({ message }: Error): boolean {
    const text = this.#lastText.text.trim();
    return text.length >= MIN_ECHO_LENGTH && message.includes(text);
  }

  /** Null if the agent finished. */
  judge(stopReason: acp.StopReason): CutShort | null {
    const label = this.#label;
    if (this.#failure !== null) {
      const said = `${label} said: ${this.#failure.trim() || "It failed."}`;
      return /\b429 Too Many Requests/.test(said) ? new LimitReached(said) : new CutShort("failed", said);
    }
    switch (stopReason) {
      case "end_turn":
        return this.#isRetrying ? new CutShort("failed", `The model's answer broke off, and ${label} gave up.`) : null;
      case "cancelled":
        return new CutShort("cancelled", `${label} stopped before it finished.`);
      case "max_tokens":
        return new CutShort("interrupted", "The model reached its length limit.");
      case "max_turn_requests":
        return new CutShort("interrupted", `${label} reached its limit of requests for one turn.`);
      case "refusal":
        return new CutShort("failed", "The model declined to go on.");
      default:
        return new CutShort("failed", `${label} ended early. Its reason was "${stopReason}".`);
    }
  }
}
