import { DEFAULT_PAGE_ROWS, MAX_PAGE_ROWS, type Message, type Range, type Turn } from "@rejoin/protocol";
import type { Api } from "../api.ts";
import type { Stay } from "../machine.ts";
import { requestWithin } from "../timing.ts";
import { prepend, type Row, type RowWindow, windowStart } from "./row-window.ts";
import type { OlderRows, Snapshot } from "./snapshot.ts";

type ReadPage<Of extends Row> = (query: { limit: number; before?: number }) => Promise<RowWindow<Of>>;

/** The reads of one stay. They go by ordinal, so that no token can expire between one page and the next. */
export class Reads {
  readonly #api: Api;
  readonly #conversationId: string;
  readonly #request: <Reply>(request: (signal: AbortSignal) => Promise<Reply>) => Promise<Reply>;

  constructor(api: Api, conversationId: string, stay: Stay, failures: number) {
    this.#api = api;
    this.#conversationId = conversationId;
    this.#request = (request) => requestWithin(stay, failures, request);
  }

  /** The conversation, its messages and its turns, as far back as `loaded` went. It fails if any of the three does. */
  async snapshot(loaded: Snapshot | undefined): Promise<Snapshot> {
    const conversationId = this.#conversationId;
    const [{ conversation }, messages, turns] = await Promise.all([
      this.#request((signal) => this.#api.call("getConversation", { conversationId }, { signal })),
      readBackTo(this.#messages, loaded?.messages),
      readBackTo(this.#turns, loaded?.turns),
    ]);
    return { conversation, messages, turns };
  }

  /** As many turns as messages, which is enough for each message to have its turn. */
  async older(loaded: Snapshot): Promise<OlderRows> {
    const before = <Of extends Row>(read: ReadPage<Of>, window: RowWindow<Of>): Promise<RowWindow<Of>> | undefined =>
      window.hasOlder ? read({ limit: DEFAULT_PAGE_ROWS, before: windowStart(window) }) : undefined;
    const [messages, turns] = await Promise.all([
      before(this.#messages, loaded.messages),
      before(this.#turns, loaded.turns),
    ]);
    return { messages, turns };
  }

  readonly #messages: ReadPage<Message> = async (query) => {
    const input = { conversationId: this.#conversationId, ...query };
    const page = await this.#request((signal) => this.#api.call("readMessages", input, { signal }));
    return toWindow(page.messages, page);
  };

  readonly #turns: ReadPage<Turn> = async (query) => {
    const input = { conversationId: this.#conversationId, ...query };
    const page = await this.#request((signal) => this.#api.call("readTurns", input, { signal }));
    return toWindow(page.turns, page);
  };
}

function toWindow<Of extends Row>(rows: Of[], page: { range: Range; asOf: number; hasMore: boolean }): RowWindow<Of> {
  return { rows, pages: [{ range: page.range, asOf: page.asOf }], hasOlder: page.hasMore };
}

async function readBackTo<Of extends Row>(
  read: ReadPage<Of>,
  loaded: RowWindow<Of> | undefined,
): Promise<RowWindow<Of>> {
  let window = await read({ limit: DEFAULT_PAGE_ROWS });
  const oldest = loaded?.rows[0]?.ordinal ?? Number.POSITIVE_INFINITY;
  while (window.hasOlder && windowStart(window) > oldest) {
    const before = windowStart(window);
    window = prepend(await read({ limit: Math.min(MAX_PAGE_ROWS, before - oldest), before }), window);
  }
  return window;
}
