import type { Prompt } from "@rejoin/client";
import { type CodingAgent, type Host, isCodingAgent } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { useSession } from "../lib/session.ts";
import { storeText, useStoredText } from "../lib/use-stored-text.ts";
import type { MachineChoice } from "../machines/machine-select.tsx";
import { useMachines } from "../machines/use-machines.ts";
import { folderKeyOf, LAST_AGENT_KEY, LAST_MACHINE_KEY, preferAgent } from "./last-choice.ts";
import { useAgentInUse } from "./use-agent-in-use.ts";
import { preferOptions } from "./use-new-options.ts";

interface Candidate {
  id: string;
  label: string;
  state?: CodingAgent["state"];
}

export interface AgentChoice extends MachineChoice {
  offers: Candidate[];
  agent: Candidate | undefined;
  choose(id: string): void;
  /** Chooses the agent, the machine, the folder and the options that a prompt had. */
  returnTo(prompt: Prompt): void;
  /** The agent that was chosen earlier may be among some that have not been listed yet. */
  isLooking: boolean;
  error: Error | null;
  /** Undefined for the server's own machine. */
  hostId: string | undefined;
  /** A coding agent has been asked for, whether or not the chosen machine has listed it. */
  wantsCoding: boolean;
  /** Null unless the agent is a coding one. */
  coding: { agent: CodingAgent; workspace: string; recent: string[]; setWorkspace(dir: string): void } | null;
}

/** Who is to answer a new conversation, and where. A coding agent runs commands, so only one that the person has used is chosen for them. */
export function useAgentChoice(): AgentChoice {
  const isOwner = useSession()?.isOwner;
  const chat = useRead("listAgents");
  const machines = useMachines();
  const [lastHostId, rememberHostId] = useStoredText(LAST_MACHINE_KEY);
  const [chosenHostId = lastHostId, setChosenHostId] = useState<string>();
  const otherMachine = (wanted?: string): Host | undefined =>
    machines?.find(({ id, local }) => id === wanted && !local);
  const other = otherMachine(chosenHostId);
  const hostId = other?.id;
  const chooseMachine = (id = ""): void => {
    setChosenHostId(id);
    rememberHostId(otherMachine(id) ? id : "");
  };
  // The server's own machine does not stand in for one that may yet be listed.
  const codingRead = useRead("listCodingAgents", isOwner && (machines || !chosenHostId) ? { hostId } : null);
  const { agents: codingAgents = [], workspaces = [] } = codingRead.data ?? {};
  const [lastId] = useStoredText(LAST_AGENT_KEY);
  const [lastFolder] = useStoredText(folderKeyOf(other));
  const [chosenId = lastId, setChosenId] = useState<string>();
  const [typed, setTyped] = useState<Record<string, string>>({});
  const workspace = typed[folderKeyOf(other)] ?? (lastFolder || (workspaces[0] ?? ""));
  const setWorkspace = (dir: string, key = folderKeyOf(other)): void => {
    setTyped({ ...typed, [key]: dir });
    storeText(key, dir);
  };
  const offers: Candidate[] = [...(chat.data?.agents ?? []), ...codingAgents];
  const choose = (id: string): void => {
    setChosenId(id);
    if (offers.some((offer) => offer.id === id && offer.state !== "missing")) preferAgent(id);
  };
  const returnTo = ({ startWith, workspace: dir, hostId: id, options }: Prompt): void => {
    if (options) preferOptions(startWith, options);
    if (startWith) choose(startWith);
    if (isCodingAgent(startWith)) chooseMachine(id);
    if (dir) setWorkspace(dir, folderKeyOf(otherMachine(id)));
  };
  const chosen = offers.find(({ id }) => id === chosenId);
  const hasOnlyDemo = chat.data?.agents[0]?.id === "demo";
  const isAdopting = useAgentInUse(chosenId === "" && hasOnlyDemo && isOwner !== false);
  const isLooking = isAdopting || (!chosen && chosenId !== "" && isOwner !== false && codingRead.isPending);
  const agent = chosen ?? (isLooking ? undefined : chat.data?.agents[0]);
  const codingAgent = codingAgents.find((one) => one === agent);
  const coding = codingAgent ? { agent: codingAgent, workspace, recent: workspaces, setWorkspace } : null;
  const machine = other ?? machines?.find(({ local }) => local);
  const where = { machines: machines ?? [], machine, chooseMachine, hostId };
  return {
    ...where,
    offers,
    agent,
    choose,
    returnTo,
    isLooking,
    wantsCoding: isCodingAgent(chosenId),
    error: chat.error,
    coding,
  };
}

export function AgentPicker({ choice: { offers, agent, choose, isLooking } }: { choice: AgentChoice }): ReactNode {
  if (isLooking) return "Looking for your agent…";
  if (offers.length < 2) return agent?.label;
  return (
    <select
      aria-label="Agent"
      value={agent?.id}
      onChange={(event) => choose(event.target.value)}
      className="field-sizing-content min-h-8 max-w-full rounded-md bg-raised pointer-coarse:min-h-11"
    >
      {offers.map(({ id, label, state }) => (
        <option key={id} value={id}>
          {state === "missing" ? `${label} (not installed)` : label}
        </option>
      ))}
    </select>
  );
}
