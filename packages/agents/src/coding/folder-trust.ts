import type { MessageData } from "@rejoin/protocol";
import { type AgentEvent, CutShort } from "../agent.ts";

const OPTIONS: MessageData<"permission">["options"] = [
  { id: "trust", label: "Trust this folder", effect: "allow" },
  { id: "refuse", label: "Don't start", effect: "reject" },
];

/**
 * A folder's settings can name commands that run as soon as an agent does, and an adapter asks nobody first. So this
 * asks, and throws if the answer is no.
 */
export async function* askForTrust(
  folder: string,
  agentLabel: string,
  signal: AbortSignal,
): AsyncGenerator<AgentEvent> {
  let onAnswer = (_optionId: string): void => {};
  const answer = new Promise<string>((resolve) => {
    onAnswer = resolve;
  });
  signal.throwIfAborted();
  signal.addEventListener("abort", () => onAnswer(""));
  yield {
    type: "question",
    data: { title: `Do you trust ${folder}?`, options: OPTIONS, state: "waiting" },
    text: `${agentLabel} will follow this folder's own settings, which can run hooks and other commands without asking.`,
    onAnswer: ({ optionId }) => onAnswer(optionId),
  };
  if ((await answer) !== "trust") throw new CutShort("cancelled", `${agentLabel} was not started, as you asked.`);
}
