import { isPrompt, systemClock, type TranscriptAgent } from "@rejoin/protocol";
import { type Inspection, inspect } from "@rejoin/transcripts";
import { thisEnvironment } from "../machine.ts";
import { report } from "./remote.ts";

export async function inspectFile(file: string, options: { agent: TranscriptAgent; json?: boolean }): Promise<void> {
  const found = await inspect(file, options.agent, thisEnvironment(), systemClock).catch(({ message }) => {
    throw new Error(`${file} could not be inspected. ${message}`);
  });
  report(options, found, found.skipped ? `Skipped. ${found.reason}` : describe(found));
}

function describe({ sourceId, title, project, branch, messages, usage, damagedLines }: Inspection): string {
  const prompts = messages.filter(({ role = "system", kind = "" }) => isPrompt({ role, kind }));
  const why = project?.reason ? `. ${project.reason}` : "";
  return [
    `Title: ${title}`,
    `Source id: ${sourceId}`,
    `Project: ${[project?.kind, project?.key ?? project?.localRoot].filter(Boolean).join(", ")}${why}`,
    `Branch: ${branch ?? "unknown"}`,
    `Messages: ${messages.length}`,
    `Prompts: ${prompts.length}`,
    `Tokens: ${usage.inputTokens} in, ${usage.outputTokens} out`,
    `Damaged lines: ${damagedLines}`,
  ].join("\n");
}
