import type { ContentBlock } from "@agentclientprotocol/sdk/unstable";
import { isSlashCommand } from "@rejoin/link";
import type { Message } from "@rejoin/protocol";
import { CutShort } from "../agent.ts";
import type { AgentProcess, AnswerStream } from "./agent-process.ts";

export interface ControlOptions {
  agent: AgentProcess;
  signal: AbortSignal;
  blocksOf(prompt: Message): Promise<ContentBlock[]>;
}

type State = { name: "running" } | { name: "stopping"; done: Promise<unknown> } | { name: "over" };

/** Passes an answer on, and lets it be steered and stopped meanwhile. An agent that will not stop is ended. */
export async function* controlled(answer: AnswerStream, { agent, signal, blocksOf }: ControlOptions): AnswerStream {
  let state = { name: "running" } as State;
  const stop = (): void => {
    if (state.name !== "running") return;
    state = { name: "stopping", done: agent.stopTurn().then((hasStopped) => (hasStopped ? undefined : agent.end())) };
  };
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();
  try {
    yield {
      type: "controls",
      choose(values) {
        if (state.name !== "over") agent.choose(values);
      },
      // A prompt that cannot join this turn stops it, and so starts the next.
      async steer(steerId, prompt) {
        // A slash command works only at the start of a turn.
        const blocks = isSlashCommand(prompt) ? null : await blocksOf(prompt).catch(() => null);
        if (state.name !== "running") return;
        if (!blocks || !(await agent.steer(steerId, blocks))) stop();
      },
    };
    const cutShort = yield* answer;
    return cutShort && state.name === "stopping" ? stopped() : cutShort;
  } catch (error) {
    if (state.name === "stopping") return stopped();
    throw error;
  } finally {
    const left = state;
    state = { name: "over" };
    signal.removeEventListener("abort", stop);
    if (left.name === "stopping") await left.done;
  }
}

/** Each agent reports a stop in its own way, and some as a failure. The person is shown this for all of them. */
const stopped = (): CutShort => new CutShort("cancelled", "It was stopped.");
