import type { Prompt } from "@rejoin/client";
import type { CodingAgent } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import { Folder } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import { useSession } from "../lib/session.ts";
import { storeText, useStoredText } from "../lib/use-stored-text.ts";
import { Note } from "../ui/notices.tsx";
import { InstallButton } from "./install-button.tsx";

const LAST_AGENT_KEY = "rejoin.agent";
const LAST_FOLDER_KEY = "rejoin.folder";

/** New chats on this device go to this agent, until another is chosen. */
export const preferAgent = (id: string): void => storeText(LAST_AGENT_KEY, id);

interface Offer {
  id: string;
  label: string;
  state?: CodingAgent["state"];
}

export interface AgentChoice {
  offers: Offer[];
  agent: Offer | undefined;
  choose(id: string): void;
  /** Chooses the agent and the folder that a prompt had. */
  returnTo(prompt: Prompt): void;
  /** The agent that was chosen earlier may be among some that have not been listed yet. */
  isLooking: boolean;
  error: Error | null;
  /** Null unless the agent is a coding one. */
  coding: { agent: CodingAgent; workspace: string; recent: string[]; setWorkspace(dir: string): void } | null;
}

/** Who is to answer a new conversation, and where. A coding agent runs commands, so it is never chosen unasked. */
export function useAgentChoice(): AgentChoice {
  const isOwner = useSession()?.isOwner;
  const chat = useRead("listAgents");
  const codingRead = useRead("listCodingAgents", isOwner ? {} : null);
  const { agents: codingAgents = [], workspaces = [] } = codingRead.data ?? {};
  const [lastId] = useStoredText(LAST_AGENT_KEY);
  const [lastFolder, rememberFolder] = useStoredText(LAST_FOLDER_KEY);
  const [chosenId = lastId, setChosenId] = useState<string>();
  const [workspace = lastFolder || (workspaces[0] ?? ""), setTyped] = useState<string>();
  const setWorkspace = (dir: string): void => {
    setTyped(dir);
    rememberFolder(dir);
  };
  const offers: Offer[] = [...(chat.data?.agents ?? []), ...codingAgents];
  const choose = (id: string): void => {
    setChosenId(id);
    if (offers.some((offer) => offer.id === id && offer.state !== "missing")) preferAgent(id);
  };
  const returnTo = ({ startWith, workspace: dir }: Prompt): void => {
    if (startWith) choose(startWith);
    if (dir) setWorkspace(dir);
  };
  const chosen = offers.find(({ id }) => id === chosenId);
  const isLooking = !chosen && chosenId !== "" && isOwner !== false && codingRead.isPending;
  const agent = chosen ?? (isLooking ? undefined : chat.data?.agents[0]);
  const codingAgent = codingAgents.find((one) => one === agent);
  const coding = codingAgent ? { agent: codingAgent, workspace, recent: workspaces, setWorkspace } : null;
  return { offers, agent, choose, returnTo, isLooking, error: chat.error, coding };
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

/** What a coding agent needs before its first prompt: to be installed, and then a folder. */
export function CodingSetup({ agent, workspace, recent, setWorkspace }: NonNullable<AgentChoice["coding"]>): ReactNode {
  const listId = useId();
  if (agent.state !== "ready") {
    return (
      <Note action={agent.state === "needsAdapter" && <InstallButton agentId={agent.id} />}>
        <span role="status">{agent.detail}</span>
      </Note>
    );
  }
  return (
    <label className="flex items-center gap-2 pl-4 text-muted text-sm">
      <Folder className="size-4 shrink-0" />
      Folder
      <input
        className="field min-w-0 flex-1"
        list={listId}
        value={workspace}
        autoCapitalize="none"
        spellCheck={false}
        onChange={(event) => setWorkspace(event.target.value)}
      />
      <datalist id={listId}>
        {recent.map((dir) => (
          <option key={dir} value={dir} />
        ))}
      </datalist>
    </label>
  );
}
