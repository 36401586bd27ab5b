import type { ContentBlock } from "@agentclientprotocol/sdk/unstable";
import { isSlashCommand } from "@rejoin/link";
import type { Message } from "@rejoin/protocol";
import { type AgentEvent, CutShort } from "../agent.ts";
import type { AgentProcess } from "./agent-process.ts";

export type Answer = AsyncGenerator<AgentEvent, CutShort | null>;

export interface TurnControl {
  agent: AgentProcess;
  signal: AbortSignal;
  blocksOf(prompt: Message): Promise<ContentBlock[]>;
}

/** Passes an answer on, and lets it be steered and stopped meanwhile. An agent that will not stop is ended. */
export async function* controlled(answer: Answer, { agent, signal, blocksOf }: TurnControl): Answer {
  let stopping: Promise<unknown> | undefined;
  let isOver = false;
  const stop = (): void => {
    if (!isOver) stopping ??= agent.stopTurn().then((hasStopped) => (hasStopped ? undefined : agent.end()));
  };
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();
  try {
    yield {
      type: "listening",
      choose: (values) => void (isOver || agent.choose(values)),
      async steer(steerId, prompt) {
        // A command works only at the start of a turn.
        const blocks = isSlashCommand(prompt) ? null : await blocksOf(prompt).catch(() => null);
        if (!isOver && !stopping && !(blocks && (await agent.steer(steerId, blocks)))) stop();
      },
    };
    const cutShort = yield* answer;
    return stopping && cutShort ? stopped() : cutShort;
  } catch (error) {
    if (stopping) return stopped();
    throw error;
  } finally {
    isOver = true;
    signal.removeEventListener("abort", stop);
    await stopping;
  }
}

/** Agents have various ways to say so, and some fail. */
const stopped = (): CutShort => new CutShort("cancelled", "It was stopped.");
