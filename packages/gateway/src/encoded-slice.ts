import type { Role } from "@rejoin/protocol";
import type { FeedSlice } from "@rejoin/store";

/** A slice on its way to readers. It is turned into JSON once for each filter, however many share that filter. */
export class EncodedSlice {
  readonly from: number;
  readonly to: number;
  readonly #entries: FeedSlice["entries"];
  readonly #changesByFilter = new Map<string | undefined, string>();

  constructor({ from, to, entries }: FeedSlice) {
    this.from = from;
    this.to = to;
    this.#entries = entries;
  }

  frameFor(sub: string, roles: Role[] | null): string {
    const filter = roles?.join();
    let changes = this.#changesByFilter.get(filter);
    if (changes === undefined) {
      const admitted = this.#entries.filter(({ role }) => !roles || !role || roles.includes(role));
      changes = JSON.stringify(admitted.map(({ change }) => change));
      this.#changesByFilter.set(filter, changes);
    }
    return `{"type":"changes","sub":${JSON.stringify(sub)},"from":${this.from},"to":${this.to},"changes":${changes}}`;
  }
}
