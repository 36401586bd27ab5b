import type { Op, Usage } from "@rejoin/protocol";
import { nanoid } from "nanoid";
import type { AgentEvent } from "../agent.ts";

/** Turns an agent's events into the ops of one turn. */
export class AnswerOps {
  usage: Usage | undefined;
  readonly #turnId: string;
  readonly #idsByKey = new Map<string, string>();
  #streaming: { id: string; kind: string } | null = null;

  constructor(turnId: string) {
    this.#turnId = turnId;
  }

  from(event: AgentEvent): Op[] {
    const turnId = this.#turnId;
    switch (event.type) {
      case "usage":
        this.usage = event.usage;
        return [];
      case "notice": {
        const message = { id: nanoid(), turnId, role: "system", kind: "notice", text: event.text } as const;
        return [...this.#finishStreaming(), { type: "message.put", message }];
      }
      case "content": {
        const id = this.#idsByKey.get(event.key) ?? nanoid();
        this.#idsByKey.set(event.key, id);
        const message = { id, turnId, role: "assistant", ...event.content } as const;
        return [...this.#finishStreaming(), { type: "message.put", message }];
      }
      case "delta": {
        const { kind, text } = event;
        if (!text) return [];
        if (this.#streaming?.kind === kind) return [{ type: "message.append", id: this.#streaming.id, text }];
        const finish = this.#finishStreaming();
        this.#streaming = { id: nanoid(), kind };
        const message = { ...this.#streaming, turnId, role: "assistant", status: "streaming", text } as const;
        return [...finish, { type: "message.put", message }];
      }
    }
  }

  #finishStreaming(): Op[] {
    const streaming = this.#streaming;
    this.#streaming = null;
    return streaming ? [{ type: "message.put", message: { id: streaming.id, status: "complete" } }] : [];
  }
}
