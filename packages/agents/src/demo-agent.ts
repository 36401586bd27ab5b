import { type Clock, isPrompt, pause } from "@rejoin/protocol";
import type { Agent, AgentEvent } from "./agent.ts";
import { DEMO_ANSWER, DEMO_REASONING, DEMO_TOOL_CALL } from "./demo-script.ts";

/** About half a minute in all: time enough to pull a plug. */
const WORD_MS = 70;
/** A continuation is a message of its own, so one that begins inside the code has to open the block again. */
const FENCE = "```ts\n";

/** A newcomer's first answer, with no model to set up. */
export function demoAgent(clock: Clock): Agent {
  async function* speak(kind: "text" | "reasoning", script: string, signal: AbortSignal): AsyncGenerator<AgentEvent> {
    for (const [text] of script.matchAll(/\s*\S+/g)) {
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
        .reduce((length, { text }) => length + text.length - (text.startsWith(FENCE) ? FENCE.length : 0), 0);
      if (said === 0) {
        yield* speak("reasoning", DEMO_REASONING, signal);
        yield { type: "content", key: "script", content: DEMO_TOOL_CALL };
      }
      const insideCode = DEMO_ANSWER.slice(0, said).split("```").length % 2 === 0;
      if (insideCode) yield { type: "delta", kind: "text", text: FENCE };
      yield* speak("text", DEMO_ANSWER.slice(said), signal);
    },
  };
}
