// A page that has been zeroed or cut off passes for unused room, and PostgreSQL puts new rows on it. But a vacuum removes
// a row's index entries before it frees the row's slot, so a sound page never has fewer slots in use than a key lists.
import { PAGE_BYTES, pagesOf, recheck } from "./relation-pages.ts";

// From PostgreSQL's bufpage.h, itemid.h, htup_details.h and nbtree.h.
const PAGE = { slotsEndAt: 12, slotsStart: 24, slotBytes: 4 };
const SLOT = { unused: 0, normal: 1 };
const ROW = { flagsAt: 18, hasNoIndexEntry: 0x8000 };
const TREE = { nextAt: PAGE_BYTES - 12, flagsAt: PAGE_BYTES - 4, leaf: 1, deleted: 4 };
const ENTRY = { countAt: 4, flagsAt: 6, isList: 0x2000, countMask: 0xfff, placeBytes: 6 };

/** Runs `read` while the files have all that was written, and nothing more is being written. */
export type WhileFlushed = <Result>(read: () => Promise<Result>) => Promise<Result>;

/** Takes the files of a table and of its primary key. */
export async function countEmptiedPages(table: string, key: string, whileFlushed: WhileFlushed): Promise<number> {
  const unmet = await countListedRows(key);
  for await (const [number, page] of pagesOf(table)) {
    if (countUsedSlots(page) >= (unmet.get(number) ?? 0)) unmet.delete(number);
  }
  if (unmet.size === 0) return 0;
  // The key's file may only be ahead of the table's.
  return whileFlushed(async () => {
    const listed = await countListedRows(key);
    const suspects = [...unmet.keys()].sort((a, b) => a - b);
    return (await recheck(table, suspects, (number, page) => countUsedSlots(page) >= (listed.get(number) ?? 0))).length;
  });
}

/** By the number of the table's page. */
async function countListedRows(key: string): Promise<Map<number, number>> {
  const listed = new Map<number, number>();
  for await (const [, page] of pagesOf(key)) {
    if ((read16(page, TREE.flagsAt) & (TREE.leaf | TREE.deleted)) !== TREE.leaf) continue;
    const pageAt = (at: number): number => read16(page, at) * 0x10000 + read16(page, at + 2);
    // Each leaf but the last begins with its upper bound, which is no row's entry.
    for (const { at } of slotsOf(page).slice(page.readUInt32LE(TREE.nextAt) === 0 ? 0 : 1)) {
      const isList = read16(page, at + ENTRY.flagsAt) & ENTRY.isList;
      const [start, count] = isList ? [at + pageAt(at), read16(page, at + ENTRY.countAt) & ENTRY.countMask] : [at, 1];
      for (let index = 0; index < count; index++) {
        const number = pageAt(start + index * ENTRY.placeBytes);
        listed.set(number, (listed.get(number) ?? 0) + 1);
      }
    }
  }
  return listed;
}

/** Only those that an index entry can lead to. */
function countUsedSlots(page: Buffer): number {
  return slotsOf(page).filter(({ at, state }) =>
    state === SLOT.normal ? !(read16(page, at + ROW.flagsAt) & ROW.hasNoIndexEntry) : state !== SLOT.unused,
  ).length;
}

function slotsOf(page: Buffer): { at: number; state: number }[] {
  const slots: { at: number; state: number }[] = [];
  const end = Math.min(read16(page, PAGE.slotsEndAt), page.length);
  for (let at = PAGE.slotsStart; at + PAGE.slotBytes <= end; at += PAGE.slotBytes) {
    const slot = page.readUInt32LE(at);
    slots.push({ at: slot & 0x7fff, state: (slot >>> 15) & 3 });
  }
  return slots;
}

/** A page that is being written can point anywhere. */
const read16 = (page: Buffer, at: number): number => (at + 2 <= page.length ? page.readUInt16LE(at) : 0);
