// Checks the embedded database's files against their checksums. SQL cannot: it would read the engine's cache in place of
// the disk, and would never visit most of an index.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { DamagedRelation, Driver } from "./driver.ts";
import { countEmptiedPages, type WhileFlushed } from "./emptied-pages.ts";
import { PAGE_BYTES, pagesOf, recheck } from "./relation-pages.ts";

/** Long values are in a relation of their own, which is put down to its table. */
const RELATIONS = `
  select c.oid::regclass::text as name, pg_relation_filepath(c.oid) as path, c.relkind = 'i' as "isIndex",
    coalesce((select oid from pg_class where reltoastrelid = heap), heap)::regclass::text as "table",
    (select pg_relation_filepath(k.indexrelid) from pg_index k where k.indrelid = c.oid and k.indisprimary) as "keyPath"
  from pg_class c left join pg_index on indexrelid = c.oid, coalesce(indrelid, c.oid) as heap
  where pg_relation_filepath(c.oid) is not null and c.relpersistence = 'p'`;

type Relation = Pick<DamagedRelation, "name" | "table" | "isIndex"> & { path: string; keyPath: string | null };
type Lend = Driver["withConnection"];

export async function findDamagedRelations(
  cluster: string,
  lend: Lend,
  whileFlushed: WhileFlushed,
): Promise<DamagedRelation[]> {
  const relations = (await lend((query) => query({ sql: RELATIONS }))) as Relation[];
  const badPages = new Map<string | null, number | null>();
  for (const { path } of relations) badPages.set(path, await countBadPages(join(cluster, path), lend));

  const damaged: DamagedRelation[] = [];
  for (const { path, keyPath, ...relation } of relations) {
    const bad = badPages.get(path) ?? null;
    if (bad !== 0) damaged.push({ ...relation, pages: bad, isEmptied: false });
    else if (keyPath && badPages.get(keyPath) === 0) {
      const pages = await countEmptiedPages(join(cluster, path), join(cluster, keyPath), whileFlushed);
      if (pages > 0) damaged.push({ ...relation, pages, isEmptied: true });
    }
  }
  return damaged;
}

/** Null if the relation has no file. */
async function countBadPages(path: string, lend: Lend): Promise<number | null> {
  if (!existsSync(path)) return null;
  const suspects: number[] = [];
  for await (const [number, page] of pagesOf(path)) if (!isSound(number, page)) suspects.push(number);
  // A page that is being written looks damaged. Nothing is written while the only connection is lent.
  return suspects.length === 0 ? 0 : (await lend(() => recheck(path, suspects, isSound))).length;
}

/** The first values of PostgreSQL's 32 parallel sums, from its `checksum_impl.h`. */
const SEEDS = [
  0x5b1f36e9, 0xb8525960, 0x02ab50aa, 0x1de66d2a, 0x79ff467a, 0x9bb9f8a3, 0x217e7cd2, 0x83e13d2c, 0xf8d4474f,
  0xe39eb970, 0x42c6ae16, 0x993216fa, 0x7b093b5d, 0x98daff3c, 0xf718902a, 0x0b1c9cdb, 0xe58f764b, 0x187636bc,
  0x5d7b3bb1, 0xe73de7de, 0x92bec979, 0xcca6c0b2, 0x304a0979, 0x85aa43d4, 0x783125bb, 0x6ca8eaa2, 0xe407eac6,
  0x4b5cfc3e, 0x9fbf8c76, 0x15ca20be, 0xf2ca9fd3, 0x959bd756,
];
const FNV_PRIME = 16_777_619;
/** The checksum is the low half of this word, and counts as zero in its own sum. */
const CHECKSUM_WORD = 2;

function isSound(pageNumber: number, page: Buffer): boolean {
  if (page.length < PAGE_BYTES) return page.length === 0;
  const words = new Uint32Array(page.buffer, page.byteOffset, PAGE_BYTES / 4);
  const stored = (words[CHECKSUM_WORD] as number) & 0xffff;
  // Room that has been set aside and not yet used.
  if (stored === 0) return words.every((word) => word === 0);
  words[CHECKSUM_WORD] = (words[CHECKSUM_WORD] as number) ^ stored;

  let checksum = pageNumber;
  for (let lane = 0; lane < SEEDS.length; lane++) {
    let sum = SEEDS[lane] as number;
    for (let at = lane; at < words.length; at += SEEDS.length) sum = mix(sum, words[at] as number);
    checksum ^= mix(mix(sum, 0), 0);
  }
  return ((checksum >>> 0) % 65_535) + 1 === stored;
}

function mix(sum: number, word: number): number {
  const mixed = sum ^ word;
  return Math.imul(mixed, FNV_PRIME) ^ (mixed >>> 17);
}
