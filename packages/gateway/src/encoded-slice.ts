import type { Change } from "@rejoin/protocol";
import type { FeedSlice } from "@rejoin/store";
import { briefOf } from "./brief.ts";
import type { Reader } from "./grants.ts";
import { changesFor } from "./reader-view.ts";

/** A slice on its way to readers. It is turned into JSON once for each filter, however many share that filter. */
export class EncodedSlice {
  readonly from: number;
  readonly to: number;
  readonly epochs: FeedSlice["epochs"];
  readonly isTrashed: boolean;
  readonly #entries: FeedSlice["entries"];
  /** Empty unless it is a read of the feed that stopped short of the head. */
  readonly #headField: string;
  /** All of the frame that follows `sub`. */
  readonly #endsByFilter = new Map<string, string>();

  constructor({ from, to, epochs, entries, isTrashed = false, head = to }: FeedSlice & { head?: number }) {
    this.from = from;
    this.to = to;
    this.epochs = epochs;
    this.isTrashed = isTrashed;
    this.#entries = entries;
    this.#headField = head > to ? `"head":${head},` : "";
  }

  frameFor(sub: string, reader: Reader, isBrief: boolean, epochStart?: number): string {
    const filter = reader.roles ? `${isBrief} ${reader.plugin !== null} ${reader.roles}` : isBrief ? "brief" : "";
    let end = this.#endsByFilter.get(filter);
    if (end === undefined) {
      const whole = changesFor(reader, this.#entries);
      const changes = JSON.stringify(isBrief ? whole.map(briefChange) : whole);
      end = `${this.#headField}"from":${this.from},"to":${this.to},"changes":${changes}}`;
      this.#endsByFilter.set(filter, end);
    }
    return `{"type":"changes","sub":${JSON.stringify(sub)},${epochStart ? `"epochStart":${epochStart},` : ""}${end}`;
  }
}

function briefChange(change: Change): Change {
  return change.type === "message.put" ? { ...change, message: briefOf(change.message) } : change;
}
