import type { AgentSummary, Message, TypedContent, Usage } from "@rejoin/protocol";

export type AgentEvent =
  | { type: "delta"; kind: "text" | "reasoning"; text: string }
  /** A tool call, a plan and the like. Sending the same key again updates it. */
  | { type: "content"; key: string; content: TypedContent }
  | { type: "notice"; text: string }
  | { type: "usage"; usage: Usage };

export interface Agent extends AgentSummary {
  /**
   * Answers the last prompt of `history`. If part of an answer follows that prompt, it carries on from there.
   * An error's message is shown to the person as the reason why the turn failed.
   */
  answer(history: Message[], signal: AbortSignal): AsyncIterable<AgentEvent>;
}
