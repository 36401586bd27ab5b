import type { FeedSlice } from "@rejoin/store";
import type { Reader } from "./grants.ts";
import { changesFor } from "./projection.ts";

/** A slice on its way to readers. It is turned into JSON once for each filter, however many share that filter. */
export class EncodedSlice {
  readonly from: number;
  readonly to: number;
  readonly #entries: FeedSlice["entries"];
  readonly #changesByFilter = new Map<string, string>();

  constructor({ from, to, entries }: FeedSlice) {
    this.from = from;
    this.to = to;
    this.#entries = entries;
  }

  frameFor(sub: string, reader: Reader): string {
    const filter = `${reader.plugin !== null} ${reader.roles}`;
    let changes = this.#changesByFilter.get(filter);
    if (changes === undefined) {
      changes = JSON.stringify(changesFor(reader, this.#entries));
      this.#changesByFilter.set(filter, changes);
    }
    return `{"type":"changes","sub":${JSON.stringify(sub)},"from":${this.from},"to":${this.to},"changes":${changes}}`;
  }
}
