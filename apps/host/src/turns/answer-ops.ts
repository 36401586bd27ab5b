import type { AgentEvent } from "@rejoin/agents";
import type { Answer, TurnOp } from "@rejoin/link";
import { newId, type Usage } from "@rejoin/protocol";

/** Turns an agent's events into the ops of one turn. */
export class AnswerOps {
  usage: Usage | undefined;
  /** Who waits for each permission request, by its message's id. */
  readonly questions = new Map<string, (answer: Answer) => void>();
  readonly #turnId: string;
  readonly #contents = new Map<string, { id: string; isOpen: boolean }>();
  #streaming: { id: string; kind: string; key?: string } | null = null;
  #retractableId: string | null = null;

  constructor(turnId: string) {
    this.#turnId = turnId;
  }

  from(event: AgentEvent): TurnOp[] {
    const turnId = this.#turnId;
    switch (event.type) {
      case "usage":
        this.usage = event.usage;
        return [];
      case "controls":
        return [];
      case "note":
        return [{ type: "turn.note", note: event.note }];
      case "retract": {
        const id = this.#retractableId;
        this.#retractableId = null;
        return id ? [...this.#finishStreaming(), { type: "message.delete", id }] : [];
      }
      case "notice": {
        const { text, data } = event;
        const message = { id: newId(), turnId, role: "system", kind: "notice", text, data } as const;
        if (event.isPassing) this.#retractableId = message.id;
        return [...this.#finishStreaming(), { type: "message.put", message }];
      }
      case "content": {
        const { key, content, status = "complete" } = event;
        const known = this.#contents.get(key);
        const id = known?.id ?? newId();
        if (!known) this.#retractableId = null;
        this.#contents.set(key, { id, isOpen: status === "streaming" });
        const message = { id, turnId, role: "assistant", status, ...content } as const;
        // An update to something further up must not cut a sentence in two.
        return [...(known ? [] : this.#finishStreaming()), { type: "message.put", message }];
      }
      case "output": {
        const content = this.#contents.get(event.key);
        return content?.isOpen ? [{ type: "message.append", id: content.id, text: event.text }] : [];
      }
      case "question": {
        const { data, text, onAnswer } = event;
        const id = newId();
        this.questions.set(id, onAnswer);
        const message = { id, turnId, role: "assistant", kind: "permission", status: "streaming", data, text } as const;
        return [...this.#finishStreaming(), { type: "message.put", message }];
      }
      case "delta": {
        const { kind, text, key, continues } = event;
        const open = this.#streaming;
        if (!text) return [];
        if (open?.kind === kind && open.key === key) return [{ type: "message.append", id: open.id, text }];
        const finish = this.#finishStreaming();
        const id = newId();
        this.#streaming = { id, kind, key };
        if (kind === "text") this.#retractableId = id;
        const data = continues ? { continues } : undefined;
        const message = { id, kind, turnId, role: "assistant", status: "streaming", text, data } as const;
        return [...finish, { type: "message.put", message }];
      }
    }
  }

  #finishStreaming(): TurnOp[] {
    const streaming = this.#streaming;
    this.#streaming = null;
    return streaming ? [{ type: "message.put", message: { id: streaming.id, status: "complete" } }] : [];
  }
}
