import type { Agent, AgentEvent } from "@rejoin/agents";
import { type Answer, nextOrAbort } from "@rejoin/link";
import { type Clock, Listeners, pause } from "@rejoin/protocol";
import type { AgentLog, Answering } from "../../checks/agent-log.ts";
import type { World } from "../world.ts";

export const OPTIONS = [
  { id: "yes", label: "Allow", effect: "allow" },
  { id: "no", label: "Reject", effect: "reject" },
] as const;

/** A coding agent that counts, in bursts, and now and then waits for a permission. It logs all that it says and hears. */
export function countingAgent({ random }: World, clock: Clock, log: AgentLog): Agent {
  return async function* ({ turnId }, signal) {
    const answering = log.begin(turnId);
    signal.addEventListener("abort", () => log.end(answering, "stopped"));
    const [tokens, longestPauseMs] = [random.between(1, 30), random.pick([20, 200, 600])];
    for (let count = 1; count <= tokens; count++) {
      if (random.chance(0.7)) await pause(clock, random.between(1, longestPauseMs), signal);
      if (random.chance(0.07) && !signal.aborted) yield* ask(answering, `Say ${count}?`, signal);
      signal.throwIfAborted();
      const text = `${turnId.slice(0, 3)}${count} `;
      answering.said += text;
      yield { type: "delta", kind: "text", text };
    }
    log.end(answering, "finished");
  };
}

async function* ask({ heard }: Answering, title: string, signal: AbortSignal): AsyncIterable<AgentEvent> {
  const answered = new Listeners();
  const onAnswer = ({ optionId }: Answer): void => {
    heard.set(title, optionId);
    answered.emit();
  };
  heard.set(title, null);
  yield { type: "question", text: "", data: { title, options: [...OPTIONS], state: "waiting" }, onAnswer };
  await nextOrAbort(answered, signal);
}
