import { assertClosed } from "@rejoin/agents";
import { HOST_AWAY, isCodingAgent, type Problem, type Repair, systemClock } from "@rejoin/protocol";
import { repair } from "@rejoin/transcripts";
import { quote } from "shell-quote";
import { thisMachine } from "../machine.ts";
import { assertHasData, backupApiOf, withServer } from "./job-server.ts";
import { connect, type RemoteOptions, report } from "./remote.ts";

export interface RepairOptions extends RemoteOptions {
  root?: string;
  dryRun?: boolean;
}

export async function checkTranscripts(id: string | undefined, options: RemoteOptions): Promise<void> {
  await assertHasData(options);
  await withServer(options, async () => {
    const problems =
      id === undefined ? (await connect(options).call("listProblems", {})).problems : await problemsOf(id, options);
    const lines = problems.flatMap(({ conversationId, title, detail }, index) => [
      ...(problems[index - 1]?.conversationId === conversationId ? [] : [`${conversationId}  ${title}`]),
      `  ${detail}`,
    ]);
    const advice = `To see what a repair would change: rejoin transcript repair ${id ?? "ID"} --dry-run`;
    report(options, { problems }, lines.length > 0 ? [...lines, advice].join("\n") : "No damage was found.");
  });
}

async function problemsOf(
  id: string,
  options: RemoteOptions,
): Promise<(Problem & { conversationId: string; title: string })[]> {
  const api = connect(options);
  const { conversationId, problems } = await api.call("getTranscript", { id });
  const { title } = (await api.call("getConversation", { conversationId })).conversation;
  return problems.map((problem) => ({ conversationId, title, ...problem }));
}

export function repairTranscript(id: string, options: RepairOptions): Promise<void> {
  return withServer(options, async () => {
    const machine = { ...(await thisMachine(options.dataDir)), backupApi: backupApiOf(options), clock: systemClock };
    const made = await repair({
      ...options,
      ...machine,
      id,
      async assertClosed(session) {
        await releaseOwnAgent(id, options);
        await assertClosed(session, machine);
      },
    });
    report(options, made, describe(id, made));
  });
}

/** Its host ends an idle agent, and refuses while one is working. */
async function releaseOwnAgent(id: string, options: RemoteOptions): Promise<void> {
  const api = connect(options);
  const { conversationId } = await api.call("getTranscript", { id });
  const { conversation } = await api.call("getConversation", { conversationId });
  if (!isCodingAgent(conversation.agent)) return;
  // With no host to ask, an agent that is still up is found as any other program would be.
  await api
    .call("releaseAgentSession", { conversationId })
    .catch((error) => error.reason === HOST_AWAY || Promise.reject(error));
}

function describe(id: string, { root, path, mends, original }: Repair): string {
  if (mends.length === 0) return `Nothing needs repair in ${path}`;
  const list = mends.flatMap(({ detail, change }) => [`  ${detail}`, `    ${change}`]);
  if (original === null) return [`Would repair ${path}`, ...list, "Nothing was changed."].join("\n");
  const undo = quote(["rejoin", "transcript", "restore", id, "--revision", `${original}`, "--root", root, "--replace"]);
  return [`Repaired ${path}`, ...list, `Undo it with: ${undo}`].join("\n");
}
