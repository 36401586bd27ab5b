import { type Cancel, Listeners } from "@rejoin/protocol";
import { coalesced } from "./coalesced.ts";
import type { Hints, Parcel } from "./hints.ts";

/** Of base64, which with its envelope fits in one NOTIFY. */
const PARCEL_LENGTH = 7600;

/** Carries messages to one other server, in order, through NOTIFY. No table holds them, and they may be lost. */
export class Relay {
  /** Something that this server was sent has been lost. */
  readonly broken = new Listeners();
  readonly #received = new Listeners<[topic: string, message: unknown]>();
  readonly #ownId: string;
  readonly #hints: Hints;
  readonly #sentCounts = new Map<string, number>();
  /** By sender. `text` is null within a message that has lost a part. */
  readonly #arriving = new Map<string, { count: number; text: string | null }>();
  readonly #waiting: Parcel[] = [];
  /** One statement at a time, since two connections could commit in either order. */
  readonly #flush = coalesced(() => this.#hints.sendParcels(this.#waiting.splice(0)));

  constructor(ownId: string, hints: Hints) {
    this.#ownId = ownId;
    this.#hints = hints;
    hints.parcels.add((parcel) => parcel.to === ownId && this.#receive(parcel));
    hints.relistened.add(() => this.broken.emit());
  }

  /** Only servers can send, so a message is what its topic says it is. */
  listen<Message>(topic: string, hear: (message: Message) => void): Cancel {
    return this.#received.add(([sentAs, message]) => sentAs === topic && hear(message as Message));
  }

  send(to: string, topic: string, message: object): void {
    const text = Buffer.from(JSON.stringify([topic, message])).toString("base64");
    for (let at = 0; at < text.length; at += PARCEL_LENGTH) {
      const count = (this.#sentCounts.get(to) ?? 0) + 1;
      this.#sentCounts.set(to, count);
      const end = at + PARCEL_LENGTH;
      const place = { isFirst: at === 0, isLast: end >= text.length };
      this.#waiting.push({ from: this.#ownId, to, count, ...place, text: text.slice(at, end) });
    }
    void this.#flush();
  }

  #receive({ from, count, isFirst, isLast, text: part }: Parcel): void {
    const last = this.#arriving.get(from) ?? { count: 0, text: null };
    const isNext = count === last.count + 1;
    const before = isFirst ? "" : isNext ? last.text : null;
    const text = before === null ? null : before + part;
    this.#arriving.set(from, { count, text: isLast ? null : text });
    if (!isNext) this.broken.emit();
    if (isLast && text !== null) this.#received.emit(JSON.parse(Buffer.from(text, "base64").toString()));
  }
}
