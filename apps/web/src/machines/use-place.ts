import { type Conversation, type Host, isCodingAgent } from "@rejoin/protocol";
import { useMachines } from "./use-machines.ts";

/** Where a conversation lives. */
export interface Place {
  name: string;
  /** Undefined if it has been removed. */
  machine: Host | undefined;
  isAway: boolean;
}

/** Null if there is nothing to tell: the conversation only talks, or its machine is the only one and is connected. */
export function usePlace(conversation: Conversation | undefined): Place | null {
  return placeOf(conversation, useMachines());
}

export function placeOf(conversation: Conversation | undefined, machines: Host[] | undefined): Place | null {
  if (!conversation || !machines) return null;
  const { agent, source, workspace, hostId, host } = conversation;
  if (!(agent ? isCodingAgent(agent) : source || workspace)) return null;
  // An import that no host has placed may be from any machine.
  const machine = machines.find(({ id, name }) => (hostId ? id === hostId : name === host));
  // A removed machine's conversations keep its name and lose its id. An id that is not listed means that the list is behind.
  if (!machine) return host && !hostId ? { name: host, machine, isAway: false } : null;
  return machines.length > 1 || !machine.online ? { name: machine.name, machine, isAway: !machine.online } : null;
}
