import type { ChosenModel, ServerLink } from "@rejoin/link";
import type { Clock } from "@rejoin/protocol";
import type { Agent } from "./agent.ts";
import { demoAgent } from "./demo-agent.ts";
import { withAttachments } from "./model/model-attachments.ts";

export async function chatAgent(
  id: string,
  endpoint: ChosenModel | null,
  clock: Clock,
  server: ServerLink,
): Promise<Agent> {
  if (id === "demo") return demoAgent(clock);
  if (!endpoint) throw new Error(`The agent "${id}" is not set up. See Settings.`);
  // The AI SDK takes much memory, so it is loaded only when a model is first used.
  return withAttachments((await import("./model/model-agent.ts")).modelAgent(endpoint, clock), server);
}
