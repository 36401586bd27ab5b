// The product's imports of `nanoid` and `node:crypto` lead here, so that its ids and secrets follow from the seed.
import { Random } from "./random.ts";

export { createHash, createHmac, hash, timingSafeEqual } from "node:crypto";

let random = new Random(0);

export function seedEntropy(seed: number): void {
  random = new Random(~seed);
}

export function randomBytes(count: number): Buffer {
  return Buffer.from(Array.from({ length: count }, () => random.between(0, 255)));
}

export function randomUUID(): string {
  return randomBytes(16)
    .toString("hex")
    .replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

export function customAlphabet(alphabet: string, usualLength: number): (length?: number) => string {
  return (length = usualLength) => Array.from(randomBytes(length), (byte) => alphabet[byte % alphabet.length]).join("");
}
