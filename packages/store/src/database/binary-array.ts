// PostgreSQL's binary form of a one-dimensional array. The text form has every quote escaped here, and unescaped there,
// which was most of the cost of storing JSON.

const POSTGRES_TIME_ZERO_MS = Date.UTC(2000, 0, 1);
const HEADER_BYTES = 20;

export interface ElementType<Value = never> {
  oid: number;
  /** No less than the bytes that it takes. */
  room(value: Value): number;
  /** Gives the bytes that it took. */
  write(into: Buffer, at: number, value: Value): number;
}

const textRoom = (text: string): number => 1 + (text.length > 64 ? Buffer.byteLength(text) : 3 * text.length);
/** Of `value` times `scale`, in two halves, since a BigInt is several times as slow. */
function int64(into: Buffer, at: number, value: number, scale = 1): number {
  const low = (value >>> 0) * scale;
  into.writeInt32BE(Math.floor(value / 2 ** 32) * scale + Math.floor(low / 2 ** 32), at);
  return into.writeUInt32BE(low >>> 0, at + 4) - at;
}

export const ELEMENT_TYPES: Record<string, ElementType> = {
  boolean: { oid: 16, room: () => 1, write: (into, at, value: boolean) => into.writeInt8(Number(value), at) - at },
  integer: { oid: 23, room: () => 4, write: (into, at, value: number) => into.writeInt32BE(value, at) - at },
  bigint: { oid: 20, room: () => 8, write: int64 },
  text: { oid: 25, room: textRoom, write: (into, at, text: string) => into.write(text, at) },
  // Its first byte is the version of its format.
  jsonb: { oid: 3802, room: textRoom, write: (into, at, json: string) => into.write(`\x01${json}`, at) },
  "timestamp with time zone": {
    oid: 1184,
    room: () => 8,
    write: (into, at, time: Date) => int64(into, at, time.getTime() - POSTGRES_TIME_ZERO_MS, 1000),
  },
};

export function encodeArray<Value>({ oid, room, write }: ElementType<Value>, values: (Value | null)[]): Buffer {
  // Not from the shared pool, all of which would be copied to the embedded database's thread.
  const array = Buffer.allocUnsafeSlow(
    values.reduce((sum, value) => sum + 4 + (value === null ? 0 : room(value)), HEADER_BYTES),
  );
  let at = 0;
  // One dimension, whether it has nulls, their type, its length and its first index.
  for (const field of [1, Number(values.includes(null)), oid, values.length, 1]) at = array.writeInt32BE(field, at);
  for (const value of values) {
    const length = value === null ? -1 : write(array, at + 4, value);
    at = array.writeInt32BE(length, at) + Math.max(0, length);
  }
  return array.subarray(0, at);
}
