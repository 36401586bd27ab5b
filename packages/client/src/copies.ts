// What the copies of a chat and of a panel have in common.
import { Natural } from "@rejoin/protocol";
import * as z from "zod";

/** In UTF-16 units of JSON. A copy ends with the first row that takes it past this. */
const MAX_COPY_LENGTH = 1_000_000;

export const CopyPosition = z.object({ mark: z.string(), after: Natural, seen: Natural });

export function newestThatFit<Row>(rows: readonly Row[]): Row[] {
  let length = 0;
  const first = rows.findLastIndex((row) => {
    length += JSON.stringify(row).length;
    return length > MAX_COPY_LENGTH;
  });
  return rows.slice(Math.max(first, 0));
}
