import type { Message, Turn } from "@rejoin/protocol";
import { type Coder, isUnfinished } from "../world/hosts/coder.ts";
import type { World } from "../world/world.ts";
import type { AgentLog } from "./agent-log.ts";
import type { Invariant } from "./invariants.ts";

type Complaint = [Invariant, string];

/** Once all should be over, compares each stored turn of a conversation with what its agent did. */
export async function checkCodingTurns({ scheduler, ledger }: World, coder: Coder, log: AgentLog): Promise<void> {
  const [turns, messages] = await scheduler.finish(Promise.all([coder.readTurns(), coder.readMessages()]));
  // A restore takes back text, answers and whole turns that the host had been told were stored.
  const isRestored = ledger.era > 0;
  for (const turn of turns) {
    const rows = messages.filter(({ turnId, role }) => turnId === turn.id && role === "assistant");
    const complaint =
      findStuck(turn, rows, log) ??
      (isRestored ? null : (findWrongEnding(turn, coder, log) ?? findWrongRows(turn, rows, log)));
    if (complaint) scheduler.violate(complaint[0], `the ${turn.status} turn ${turn.id} ${complaint[1]}`);
  }
  const lost = [...coder.promptedTurnIds].find((id) => !turns.some((turn) => turn.id === id));
  if (lost && !isRestored) scheduler.violate("store-keeps-writes", `the turn ${lost} was accepted, and is not stored`);
}

function findStuck(turn: Turn, rows: Message[], log: AgentLog): Complaint | null {
  const answering = log.find(turn.id);
  if (answering?.state === "answering") {
    if (!isUnfinished(turn)) return ["orders-reach-agent", "is still being answered"];
    const unheard = rows.find(({ data }) => data?.chosenOptionId && !answering.heard.get(`${data.title}`));
    if (unheard) return ["orders-reach-agent", `has an answer to "${unheard.data?.title}" that the agent has not`];
  }
  if (isUnfinished(turn)) return ["nothing-left-running", "has not ended"];
  return rows.some(({ status }) => status === "streaming") ? ["nothing-left-running", "has a streaming message"] : null;
}

function findWrongEnding({ id, status, error }: Turn, coder: Coder, log: AgentLog): Complaint | null {
  const hasCause =
    (status === "completed" && log.find(id)?.state === "finished") ||
    (status === "cancelled" && coder.stoppedTurnIds.has(id)) ||
    (status === "interrupted" && log.orphanedTurnIds.has(id));
  return hasCause ? null : ["turn-ends-with-cause", `had no cause to end so${error ? `: ${error}` : ""}`];
}

function findWrongRows({ id, status }: Turn, rows: Message[], log: AgentLog): Complaint | null {
  const { said = "", heard = new Map() } = log.find(id) ?? {};
  const stored = rows.map(({ text }) => text).join("");
  const mayBeShort = status !== "completed" && log.tornTurnIds.has(id);
  if (mayBeShort ? !said.startsWith(stored) : said !== stored)
    return ["stored-as-said", `has "${stored}", and its agent said "${said}"`];
  for (const [title, optionId] of heard) {
    const chosen = rows.find(({ data }) => data?.title === title)?.data?.chosenOptionId;
    if (optionId && optionId !== chosen) return ["orders-reach-agent", `has ${chosen} for "${title}", not ${optionId}`];
  }
  return null;
}
