import { setTimeout as sleep } from "node:timers/promises";
import { sharedNow } from "../clock.ts";
import type { SystemName } from "../settings.ts";
import { SYSTEMS } from "../systems/index.ts";
import type { Address, Writer } from "../systems/system.ts";
import { serveRemote } from "./remote.ts";
import { dueAt, type Schedule } from "./schedule.ts";
import { conversationIdOf, tokenAt } from "./tokens.ts";

/** A writer that is behind still stops this often, to read its replies. */
const LONGEST_BURST = 500;

const system = SYSTEMS[process.argv[2] as SystemName];
/** For each conversation, over all schedules. */
const written: number[] = [];
let writer: Writer;
let isCutShort = false;

const api = {
  async connect(address: Address, { lingerMs }: { lingerMs?: number } = {}): Promise<void> {
    writer = await system.openWriter(address, lingerMs);
  },

  /** Writes each token when it is due, without waiting for the server, and resolves once that has taken them all. */
  async write(schedule: Schedule): Promise<{ tokens: number; written: number[] }> {
    const { conversations, tokensPerSecond, seconds } = schedule;
    const planned = conversations * Math.round(tokensPerSecond * seconds);
    let tokens = 0;
    for (isCutShort = false; tokens < planned && !isCutShort; tokens++) {
      const conversation = tokens % conversations;
      const due = dueAt(schedule, conversation, Math.floor(tokens / conversations));
      if (tokens % LONGEST_BURST === 0) await new Promise(setImmediate);
      while (sharedNow() < due) await sleep(due - sharedNow());
      const index = written[conversation] ?? 0;
      writer.write(conversationIdOf(conversation), tokenAt(conversation, index));
      written[conversation] = index + 1;
    }
    await writer.flush();
    return { tokens, written };
  },

  cutShort(): void {
    isCutShort = true;
  },
};

export type WriterApi = typeof api;
serveRemote(api);
