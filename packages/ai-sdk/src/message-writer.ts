import type { TurnWriter } from "@rejoin/client";
import { newId } from "@rejoin/protocol";
import type { UIMessage } from "ai";
import { type Fields, markerFields, type Notes, partFields, type StoredMessage } from "./rows.ts";

interface Written {
  id: string;
  text: string;
  status: string;
  data: string;
}

/** Is given one UI message again and again as it grows, and writes only what is new. */
export class MessageWriter {
  readonly #turn: TurnWriter;
  /** The marker, and then the parts. */
  readonly #written: Written[];
  readonly #markerId: string;
  #isAnswer = false;

  constructor(turn: TurnWriter, stored?: StoredMessage) {
    this.#turn = turn;
    this.#markerId = stored?.marker.id ?? newId();
    const rows = stored ? [stored.marker, ...stored.rows] : [];
    this.#written = rows.map(({ id, text, status, data }) => ({ id, text, status, data: JSON.stringify(data) }));
  }

  /** Makes the message this turn's answer. A page finds that by the turn of its marker. */
  claim(): void {
    this.#isAnswer = true;
    const [marker] = this.#written;
    if (marker) this.#turn.put({ id: marker.id });
  }

  write({ parts, ...message }: UIMessage, notes: Notes = {}): void {
    this.#writeRow(0, markerFields({ header: { ...message, ...notes } }));
    // A step that is tried again loses its parts.
    for (const { id } of this.#written.splice(parts.length + 1)) this.#turn.delete(id);
    for (const [index, part] of parts.entries())
      this.#writeRow(index + 1, partFields(this.#markerId, message.role, part));
  }

  #writeRow(index: number, fields: Fields): void {
    const old = this.#written[index];
    const { text, status } = fields;
    const next = {
      id: old?.id ?? (index === 0 ? this.#markerId : newId()),
      text,
      status,
      data: JSON.stringify(fields.data),
    };
    const { id } = next;
    const turn = this.#isAnswer || (index > 0 && !old) ? {} : { turnId: undefined };
    // One that an earlier turn left unfinished stays so.
    if (old && old.text === text && (old.status === "interrupted" || old.status === "failed")) return;
    this.#written[index] = next;
    if (!old || !text.startsWith(old.text) || (text !== old.text && old.status !== "streaming")) {
      this.#turn.put({ id, ...fields, ...turn });
      return;
    }
    this.#turn.append(id, text.slice(old.text.length));
    if (old.data !== next.data || old.status !== status) this.#turn.put({ id, data: fields.data, status, ...turn });
  }
}
