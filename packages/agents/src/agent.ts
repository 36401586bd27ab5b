import type { AgentSummary, JsonObject, Message, MessageData, TypedContent, Usage } from "@rejoin/protocol";

export type AgentEvent =
  /** Another `kind` or `key` begins another message. */
  | { type: "delta"; kind: "text" | "reasoning"; text: string; key?: string }
  /** A tool call, a plan and the like. Sending the same key again updates it. */
  | { type: "content"; key: string; content: TypedContent; status?: Message["status"] }
  /** Adds to the text of content that is still `streaming`. */
  | { type: "output"; key: string; text: string }
  /** A permission request. `onAnswer` is called once the answer is stored. */
  | { type: "question"; data: MessageData<"permission">; text: string; onAnswer(optionId: string): void }
  | { type: "notice"; text: string; data?: JsonObject }
  | { type: "usage"; usage: Usage };

export interface TurnKey {
  conversationId: string;
  turnId: string;
}

export interface Agent extends AgentSummary {
  /**
   * Answers the last prompt of `history`. If part of an answer follows that prompt, it carries on from there.
   * An error's message is shown to the person as the reason why the turn failed.
   */
  answer(history: Message[], signal: AbortSignal, turn: TurnKey): AsyncIterable<AgentEvent>;
}
