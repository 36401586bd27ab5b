import type { Edit } from "./edit.ts";

export const SMALL_WINDOW_BYTES = 3000;
export const SMALL_BACKFILL_ROWS = 12;

/** The old value stays, multiplied away, so that these edits hold whatever it is tuned to. */
function shrink(file: string, name: string, value: number): Edit {
  return { file, find: `const ${name} = `, replace: `const ${name} = ${value} + 0 * ` };
}

/** With these a few dozen short messages fill a window, span pages, and take several reads of the feed. A spool fills too. */
export const SMALL_LIMITS: Edit[] = [
  shrink("packages/protocol/src/limits.ts", "DEFAULT_PAGE_ROWS", 5),
  shrink("packages/client/src/conversation/reads.ts", "MAX_BACKFILL_ROWS", SMALL_BACKFILL_ROWS),
  shrink("packages/gateway/src/send-window.ts", "WINDOW_BYTES", SMALL_WINDOW_BYTES),
  shrink("packages/store/src/read/feed.ts", "SLICE_BYTES", 1200),
  shrink("apps/host/src/turns/spool.ts", "MAX_SPOOL_BYTES", 800),
  shrink("apps/host/src/turns/spool.ts", "MAX_WRITE_BYTES", 300),
  shrink("apps/host/src/turns/spool.ts", "MAX_JOINED_BYTES", 170),
  shrink("apps/host/src/turns/spool.ts", "EMPTY_AT_BYTES", 700),
];
