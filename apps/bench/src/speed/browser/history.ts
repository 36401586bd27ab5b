import type { Op } from "@rejoin/protocol";
import { put, reply, type TestServer, turn } from "@rejoin/testing";
import { Prose } from "../../prose.ts";
import { NEWEST } from "./probed-page.ts";

const TURNS_PER_WRITE = 250;

/** Makes a conversation of prompts and replies, in turns. Conversations of any length end in the same messages. */
export async function writeHistory(server: TestServer, messages: number): Promise<string> {
  const id = await server.create({ title: "A history" });
  let ops: Op[] = [];
  for (let fromEnd = Math.ceil(messages / 2) - 1; fromEnd >= 0; fromEnd--) {
    const prose = new Prose(fromEnd + 1);
    const turnId = `turn-${fromEnd}`;
    ops.push(
      turn(turnId, "completed"),
      put(`prompt-${fromEnd}`, prose.sentences(60), { turnId }),
      reply(fromEnd === 0 ? NEWEST : `reply-${fromEnd}`, prose.sentences(240), { turnId }),
    );
    if (fromEnd % TURNS_PER_WRITE > 0) continue;
    await server.write(id, ...ops);
    ops = [];
  }
  return id;
}
