import type { FeedSlice } from "@rejoin/store";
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

  frameFor(sub: string, reader: Reader, epochStart?: number): string {
    const filter = reader.roles ? `${reader.plugin !== null} ${reader.roles}` : "";
    let end = this.#endsByFilter.get(filter);
    if (end === undefined) {
      const changes = JSON.stringify(changesFor(reader, this.#entries));
      end = `${this.#headField}"from":${this.from},"to":${this.to},"changes":${changes}}`;
      this.#endsByFilter.set(filter, end);
    }
    return `{"type":"changes","sub":${JSON.stringify(sub)},${epochStart ? `"epochStart":${epochStart},` : ""}${end}`;
  }
}
