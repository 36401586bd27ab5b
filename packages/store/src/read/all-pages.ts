import { MAX_PAGE_ROWS } from "@rejoin/protocol";
import type { Page, PageQuery } from "./pages.ts";

/** Reads a conversation's messages or turns from the start, one page at a time. No page that it gives is empty. */
export async function* allPages<Row>(
  read: (query: PageQuery) => Promise<Page<Row>>,
  cutoff?: number,
): AsyncGenerator<Row[]> {
  for (let after = 0, hasMore = true; hasMore; ) {
    const page = await read({ limit: MAX_PAGE_ROWS, after, cutoff });
    if (page.rows.length > 0) yield page.rows;
    after = page.range.to;
    hasMore = page.hasMore;
  }
}
