import { digestOf, type Followed, type JsonObject, type ServerFrame } from "@rejoin/protocol";

export type Patch = Omit<ServerFrame<"followed">, "type" | "id">;

/** What a reader holds of a reply. At first the server knows that only by its digests. */
export class HeldReply {
  #held: Followed | { digests: string[] };

  constructor(digests: string) {
    this.#held = { digests: digests.split(" ") };
  }

  get rows(): JsonObject[] | undefined {
    return "rows" in this.#held ? this.#held.rows : undefined;
  }

  /** What the reader must be sent so that it holds this. It is empty if that is nothing. */
  moveTo(next: Followed): Patch {
    const held = this.#held;
    this.#held = next;
    const patch = "digests" in held ? fromDigests(held.digests, next) : fromWhole(held, next);
    const count = "digests" in held ? held.digests.length - 1 : held.rows.length;
    if (patch.rows?.length === count && patch.rows.every((row, place) => row === place)) delete patch.rows;
    return patch;
  }
}

function fromDigests([ofFields, ...ofRows]: string[], { fields, rows }: Followed): Patch {
  const places = new Map(ofRows.map((digest, place) => [digest, place]));
  return {
    ...(digestOf(fields) !== ofFields && { fields, areAllFields: true }),
    rows: rows.map((row) => places.get(digestOf(row)) ?? row),
  };
}

function fromWhole(held: Followed, next: Followed): Patch {
  const places = new Map(held.rows.map(({ id }, place) => [id, place]));
  const rows = next.rows.map((row): NonNullable<Patch["rows"]>[number] => {
    const place = places.get(row.id);
    if (place === undefined) return row;
    const changed = changedIn(held.rows[place] ?? {}, row);
    return changed ? [place, changed] : place;
  });
  const hasLostOne = Object.keys(held.fields).some(
    (name) => held.fields[name] !== undefined && next.fields[name] === undefined,
  );
  const fields = hasLostOne ? next.fields : changedIn(held.fields, next.fields);
  return { ...(fields && { fields }), ...(hasLostOne && { areAllFields: true }), rows };
}

function changedIn(old: JsonObject, latest: JsonObject): JsonObject | null {
  const changed = Object.entries(latest).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(old[name]));
  return changed.length > 0 ? Object.fromEntries(changed) : null;
}
