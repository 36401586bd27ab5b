import { type Clock, pause } from "@rejoin/protocol";
import type { Agent, AgentEvent } from "./agent.ts";
import { DEMO_ANSWER, DEMO_REASONING, DEMO_TOOL_CALL } from "./demo-script.ts";

/** About half a minute in all: time enough to pull a plug. */
const WORD_MS = 70;
/** A word, or markup that could not be read if it were cut in two: a table's header, a row, bold text or code. */
const PIECE = /\s*(\|.*\n\| ---.*|\|.*|\*\*.+?\*\*\S*|`[^`\n]+`\S*|\S+)/g;

/** A newcomer's first answer, with no model to set up. */
export function demoAgent(clock: Clock): Agent {
  async function* speak(
    fields: { kind: "text" | "reasoning"; continues?: string },
    script: string,
    signal: AbortSignal,
  ): AsyncGenerator<AgentEvent> {
    for (const [text] of script.matchAll(PIECE)) {
      yield { type: "delta", ...fields, text };
      await pause(clock, WORD_MS, signal);
      signal.throwIfAborted();
    }
  }

  return async function* ({ answerSoFar }, signal) {
    const parts = answerSoFar.filter(({ kind }) => kind === "text");
    const said = parts.reduce((length, { text }) => length + text.length, 0);
    if (said === 0) {
      yield* speak({ kind: "reasoning" }, DEMO_REASONING, signal);
      yield { type: "content", key: "script", content: DEMO_TOOL_CALL };
    }
    yield* speak({ kind: "text", continues: parts.at(-1)?.id }, DEMO_ANSWER.slice(said), signal);
  };
}
