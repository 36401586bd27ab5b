import type { Answer, TurnNote, TurnRequest } from "@rejoin/link";
import type { JsonObject, Message, MessageData, OptionValues, TypedContent, Usage } from "@rejoin/protocol";

/** How a turn is changed while it runs. A coding agent gives these as soon as it has its prompt. */
export interface TurnControls {
  /** Takes every option that the person has chosen, and sets those that have changed. */
  choose(values: OptionValues): void;
  /** Puts a prompt into the turn and notes that it has, or else brings the turn to an end. */
  steer(steerId: string, prompt: Message): Promise<void>;
}

export type AgentEvent =
  /** Another `kind` or `key` begins another message. `continues` is the id of a text that this is the rest of. */
  | { type: "delta"; kind: "text" | "reasoning"; text: string; key?: string; continues?: string }
  /** Takes back the latest text, unless a tool call or the like has come since. */
  | { type: "retract" }
  /** A tool call, a plan and the like. Sending the same key again updates it. */
  | { type: "content"; key: string; content: TypedContent; status?: Message["status"] }
  /** Adds to the text of content that is still `streaming`. */
  | { type: "output"; key: string; text: string }
  /** A permission request. `onAnswer` is called once the answer is stored. */
  | { type: "question"; data: MessageData<"permission">; text: string; onAnswer(answer: Answer): void }
  /** A notice that `isPassing` is taken back by the next `retract`. */
  | { type: "notice"; text: string; data?: JsonObject; isPassing?: boolean }
  | ({ type: "controls" } & TurnControls)
  | { type: "note"; note: TurnNote }
  | { type: "usage"; usage: Usage };

/** It returns only if the answer is finished. Otherwise it throws, and the error's message is shown to the person. */
export type Agent = (request: TurnRequest, signal: AbortSignal) => AsyncIterable<AgentEvent>;

/** The agent ended its turn in good order, but without finishing. Any other error fails the turn. */
export class CutShort extends Error {
  readonly status: "cancelled" | "interrupted" | "failed";

  constructor(status: CutShort["status"], reason: string) {
    super(reason);
    this.status = status;
  }
}

/** The provider will allow no more for now. */
export class LimitReached extends CutShort {
  /** Null if it has not said when that ends. */
  resetsAt: number | null;

  constructor(reason: string, resetsAt: number | null = null) {
    super("failed", reason);
    this.resetsAt = resetsAt;
  }
}
