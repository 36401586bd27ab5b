// The agent, the machine and the folder that new chats begin with on this device.
import { type Conversation, type Host, isCodingAgent } from "@rejoin/protocol";
import { storeText } from "../lib/use-stored-text.ts";

export const LAST_AGENT_KEY = "rejoin.agent";
export const LAST_MACHINE_KEY = "rejoin.machine";
const LAST_FOLDER_KEY = "rejoin.folder";

/** New chats on this device go to this agent, until another is chosen. */
export const preferAgent = (id: string): void => storeText(LAST_AGENT_KEY, id);

/** Each machine has its own last folder. `other` is undefined for the server's own machine. */
export const folderKeyOf = (other: Host | undefined): string =>
  other ? `${LAST_FOLDER_KEY} ${other.id}` : LAST_FOLDER_KEY;

/** The next new chat on this device has this conversation's agent, machine and folder. */
export function preferPlaceOf({ hostId, workspace }: Conversation, agentId: string, machines: Host[] = []): void {
  const other = machines.find(({ id, local }) => id === hostId && !local);
  preferAgent(agentId);
  if (!isCodingAgent(agentId)) return;
  storeText(LAST_MACHINE_KEY, other?.id ?? "");
  storeText(folderKeyOf(other), workspace ?? "");
}
