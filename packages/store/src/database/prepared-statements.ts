import { type messages, type PGlite, parse, protocol } from "@electric-sql/pglite";
import { LRUCache } from "lru-cache";
import type { Statement } from "./driver.ts";

const MAX_STATEMENTS = 200;
/** A plan that suited a small table must not outlive its growth, and nothing here gathers the statistics that would end it. */
const PLAN_LIFETIME_MS = 5000;

const { serialize } = protocol;

interface Prepared {
  name: string;
  parameterTypes: number[];
  /** Says what its rows hold. Empty if it gives none. */
  description: messages.BackendMessage[];
}

/** PGlite's own `query` parses, describes and plans a statement each time, which takes several times as long as most run. */
export class PreparedStatements {
  readonly #pglite: PGlite;
  readonly #unused: string[] = [];
  readonly #prepared = new LRUCache<string, Prepared>({
    max: MAX_STATEMENTS,
    ttl: PLAN_LIFETIME_MS,
    dispose: ({ name }) => void this.#unused.push(name),
  });
  #count = 0;

  constructor(pglite: PGlite) {
    this.#pglite = pglite;
  }

  async run({ sql, params = [], rowMode }: Statement): Promise<unknown[]> {
    const { name, parameterTypes, description } = this.#prepared.get(sql) ?? (await this.#prepare(sql));
    const values = params.map((value, index) => {
      if (value === null || value === undefined) return null;
      if (value instanceof Uint8Array) return value;
      return this.#pglite.serializers[parameterTypes[index] ?? 0]?.(value) ?? String(value);
    });
    const replies = await this.#send([...bind(name, values), serialize.execute({})]);
    return parse.parseResults([...description, ...replies], this.#pglite.parsers, { rowMode })[0]?.rows ?? [];
  }

  async #prepare(sql: string): Promise<Prepared> {
    const name = `statement ${++this.#count}`;
    const replies = await this.#send([
      ...this.#unused.splice(0).map((unused) => serialize.close({ type: "S", name: unused })),
      serialize.parse({ name, text: sql }),
      serialize.describe({ type: "S", name }),
    ]);
    const description = replies.filter((reply) => reply.name === "rowDescription");
    const prepared = { name, description, parameterTypes: parse.parseDescribeStatementResults(replies) };
    this.#prepared.set(sql, prepared);
    return prepared;
  }

  #send(requests: Uint8Array[]): Promise<messages.BackendMessage[]> {
    return this.#pglite.execProtocolStream(Buffer.concat([...requests, serialize.sync()]), { syncToFs: false });
  }
}

/** The protocol's Bind message, in pieces. PGlite's own copies each value four times, which keeps the collector busy. */
function bind(statement: string, values: (Uint8Array | string | null)[]): Uint8Array[] {
  const integer = (value: number, bytes: number): Buffer => {
    const encoded = Buffer.allocUnsafe(bytes);
    encoded.writeIntBE(value, 0, bytes);
    return encoded;
  };
  const count = integer(values.length, 2);
  const isBinary = values.map((value) => integer(Number(value instanceof Uint8Array), 2));
  const sized = values.flatMap((value) => {
    const bytes = typeof value === "string" ? Buffer.from(value) : value;
    return bytes ? [integer(bytes.length, 4), bytes] : [integer(-1, 4)];
  });
  const body = [Buffer.from(`\0${statement}\0`), count, ...isBinary, count, ...sized, integer(0, 2)];
  return [
    Buffer.from("B"),
    integer(
      body.reduce((sum, { length }) => sum + length, 4),
      4,
    ),
    ...body,
  ];
}
