import { type Clock, isPrompt, pause } from "@rejoin/protocol";
import type { Agent, AgentEvent } from "./agent.ts";
import { DEMO_ANSWER, DEMO_REASONING, DEMO_TABLE_HEADER, DEMO_TOOL_CALL } from "./demo-script.ts";

/** About half a minute in all: time enough to pull a plug. */
const WORD_MS = 70;
/** A word, or markup that could not be read if it were cut in two: a table's header, a row, bold text or code. */
const PIECE = /\s*(\|.*\n\| ---.*|\|.*|\*\*.+?\*\*\S*|`[^`\n]+`\S*|\S+)/g;
/** A continuation is a message of its own, so one that begins inside the code or the table has to open it again. */
const FENCE = "```ts\n";
const REOPENINGS = [FENCE, DEMO_TABLE_HEADER];

/** A newcomer's first answer, with no model to set up. */
export function demoAgent(clock: Clock): Agent {
  async function* speak(kind: "text" | "reasoning", script: string, signal: AbortSignal): AsyncGenerator<AgentEvent> {
    for (const [text] of script.matchAll(PIECE)) {
      yield { type: "delta", kind, text };
      await pause(clock, WORD_MS, signal);
      signal.throwIfAborted();
    }
  }

  return {
    id: "demo",
    label: "Scripted demo",
    description: "Not a model: it streams the same long answer, so that you can try to break it.",
    async *answer(history, signal) {
      const said = history
        .slice(history.findLastIndex(isPrompt) + 1)
        .filter(({ kind }) => kind === "text")
        .reduce(
          (length, { text }) => length + text.length - (REOPENINGS.find((one) => text.startsWith(one))?.length ?? 0),
          0,
        );
      if (said === 0) {
        yield* speak("reasoning", DEMO_REASONING, signal);
        yield { type: "content", key: "script", content: DEMO_TOOL_CALL };
      }
      const reopening = reopeningAt(said);
      if (reopening) yield { type: "delta", kind: "text", text: reopening };
      yield* speak("text", DEMO_ANSWER.slice(said), signal);
    },
  };
}

function reopeningAt(position: number): string | null {
  if (DEMO_ANSWER.slice(0, position).split("```").length % 2 === 0) return FENCE;
  return DEMO_ANSWER.startsWith("|\n|", position - 1) ? DEMO_TABLE_HEADER : null;
}
