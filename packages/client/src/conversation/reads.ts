import { type Change, DEFAULT_PAGE_ROWS, MAX_PAGE_ROWS, type Message, type Turn } from "@rejoin/protocol";
import type { Api } from "../api.ts";
import type { Merge } from "../barrier.ts";
import {
  applyToMessages,
  applyToTurns,
  ignoredBy,
  join,
  type Row,
  type RowWindow,
  toWindow,
  windowEnd,
  windowStart,
} from "../row-window.ts";
import type { Requester } from "../timing.ts";
import type { Snapshot } from "./snapshot.ts";

/** If more rows than this have come since the loaded ones, a recovery does not read all that lies between. */
export const MAX_BACKFILL_ROWS = 1000;

interface PageQuery {
  limit?: number;
  before?: number;
}
type ReadPage<Of extends Row> = (query: PageQuery) => Promise<RowWindow<Of>>;

/** The chat's reads. They go by ordinal, so that no token can expire between one page and the next. */
export class Reads {
  readonly #api: Api;
  readonly #conversationId: string;
  readonly #request: Requester;
  readonly #brief: "true" | undefined;

  constructor(api: Api, conversationId: string, request: Requester, isBrief?: boolean) {
    this.#brief = isBrief ? "true" : undefined;
    this.#api = api;
    this.#conversationId = conversationId;
    this.#request = request;
  }

  /** The conversation, its messages and its turns, as far back as `loaded` went. */
  async snapshot(loaded: Snapshot | undefined, keepPlace: boolean, backfillRows: number): Promise<Snapshot> {
    const conversationId = this.#conversationId;
    const [{ conversation }, messages, turns] = await Promise.all([
      this.#request((patience) => this.#api.call("getConversation", { conversationId }, patience)),
      readAgain(this.#messages, loaded?.messages, keepPlace, backfillRows),
      readAgain(this.#turns, loaded?.turns, false, backfillRows),
    ]);
    return { conversation, messages, turns };
  }

  /** Reads a page of turns with each page of messages, so that every loaded message has its turn loaded too. */
  async older(loaded: Snapshot): Promise<Merge<Snapshot>> {
    const [olderMessages, olderTurns] = await Promise.all([
      this.#messages({ before: windowStart(loaded.messages) }),
      loaded.turns.hasOlder ? this.#turns({ before: windowStart(loaded.turns) }) : null,
    ]);
    return (held, meanwhile) => {
      const messages = applyToMessages(join(olderMessages, held.messages), ignoredBy(held.messages, meanwhile));
      return messages && { ...held, messages, turns: withOlderTurns(held.turns, olderTurns, meanwhile) };
    };
  }

  async newer(loaded: Snapshot): Promise<Merge<Snapshot>> {
    const page = await this.#messages({ after: windowEnd(loaded.messages) });
    return (held, meanwhile) => {
      // Read forwards, so what the page calls more is newer.
      const joined = join(held.messages, { ...page, hasNewer: page.hasOlder });
      const messages = applyToMessages(joined, ignoredBy(held.messages, meanwhile));
      return messages && { ...held, messages };
    };
  }

  /** Replaces the loaded messages with the page around one message, or for null with the newest page. */
  async jump(messageId: string | null, loaded: Snapshot): Promise<Merge<Snapshot>> {
    const page = await this.#messages({ around: messageId ?? undefined });
    const olderTurns = await this.#turnsBackTo(page.rows.find(({ turnId }) => turnId)?.turnId, loaded.turns);
    return (held, meanwhile) => {
      const messages = applyToMessages({ ...page, hasNewer: messageId !== null }, meanwhile);
      return messages && { ...held, messages, turns: withOlderTurns(held.turns, olderTurns, meanwhile) };
    };
  }

  /** Reads back from the loaded turns until it has the named turn, or `MAX_BACKFILL_ROWS` of them. */
  async #turnsBackTo(turnId: string | null | undefined, loaded: RowWindow<Turn>): Promise<RowWindow<Turn> | null> {
    let older: RowWindow<Turn> | null = null;
    for (let oldest = loaded; turnId && oldest.hasOlder && oldest.rows.every(({ id }) => id !== turnId); ) {
      if (older && older.rows.length >= MAX_BACKFILL_ROWS) break;
      oldest = await this.#turns({ limit: MAX_PAGE_ROWS, before: windowStart(oldest) });
      older = older ? join(oldest, older) : oldest;
    }
    return older;
  }

  readonly #messages = async (query: PageQuery & { after?: number; around?: string }): Promise<RowWindow<Message>> => {
    const input = { conversationId: this.#conversationId, limit: DEFAULT_PAGE_ROWS, brief: this.#brief, ...query };
    const page = await this.#request((patience) => this.#api.call("readMessages", input, patience));
    return toWindow(page.messages, page);
  };

  readonly #turns: ReadPage<Turn> = async (query) => {
    const input = { conversationId: this.#conversationId, limit: DEFAULT_PAGE_ROWS, ...query };
    const page = await this.#request((patience) => this.#api.call("readTurns", input, patience));
    return toWindow(page.turns, page);
  };
}

function withOlderTurns(
  held: RowWindow<Turn>,
  older: RowWindow<Turn> | null,
  meanwhile: readonly Change[],
): RowWindow<Turn> {
  return older ? applyToTurns(join(older, held), ignoredBy(held, meanwhile)) : held;
}

/** Reads the loaded range up to the newest row. If that is too far, it reads one end: the reader's, or the newest. */
async function readAgain<Of extends Row>(
  read: ReadPage<Of>,
  loaded: RowWindow<Of> | undefined,
  keepPlace: boolean,
  backfillRows: number,
): Promise<RowWindow<Of>> {
  if (!loaded) return read({});
  const oldest = loaded.rows[0]?.ordinal ?? windowStart(loaded);
  const newest = loaded.rows.at(-1)?.ordinal ?? oldest;
  let window = loaded.hasNewer ? null : await read({});
  if (!window || windowStart(window) - newest > backfillRows) {
    if (window && !keepPlace) return window;
    window = { ...(await read({ before: newest + 1 })), hasNewer: true };
  }
  while (window.hasOlder && windowStart(window) > oldest) {
    const before = windowStart(window);
    window = join(await read({ limit: Math.min(MAX_PAGE_ROWS, before - oldest), before }), window);
  }
  return window;
}
