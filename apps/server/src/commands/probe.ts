import { probe } from "@rejoin/transcripts";
import { thisEnvironment } from "../machine.ts";
import { report } from "./remote.ts";

export async function probeSession(
  sessionId: string,
  options: { agent: string; configDir?: string; json?: boolean },
): Promise<void> {
  const answer = await probe(options.agent, sessionId, thisEnvironment(), options.configDir);
  report(options, answer, `${answer.existence}: ${answer.detail}`);
}
