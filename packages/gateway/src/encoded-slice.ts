import type { FeedSlice } from "@rejoin/store";
import type { Reader } from "./grants.ts";
import { changesFor } from "./projection.ts";

/** A slice on its way to readers. It is turned into JSON once for each filter, however many share that filter. */
export class EncodedSlice {
  readonly from: number;
  readonly to: number;
  readonly epochs: FeedSlice["epochs"];
  readonly #entries: FeedSlice["entries"];
  /** All of the frame that follows `sub`. */
  readonly #endsByFilter = new Map<string, string>();

  constructor({ from, to, epochs, entries }: FeedSlice) {
    this.from = from;
    this.to = to;
    this.epochs = epochs;
    this.#entries = entries;
  }

  frameFor(sub: string, reader: Reader, epochStart?: number): string {
    const filter = `${reader.plugin !== null} ${reader.roles}`;
    let end = this.#endsByFilter.get(filter);
    if (end === undefined) {
      end = `"from":${this.from},"to":${this.to},"changes":${JSON.stringify(changesFor(reader, this.#entries))}}`;
      this.#endsByFilter.set(filter, end);
    }
    return `{"type":"changes","sub":${JSON.stringify(sub)},${epochStart ? `"epochStart":${epochStart},` : ""}${end}`;
  }
}
