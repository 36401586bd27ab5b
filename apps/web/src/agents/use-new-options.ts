import type { AgentOption, OptionValues } from "@rejoin/protocol";
import { storeText, useStoredText } from "../lib/use-stored-text.ts";

const keyOf = (agentId = ""): string => `rejoin.options.${agentId}`;

export function preferOptions(agentId: string | undefined, values: OptionValues): void {
  storeText(keyOf(agentId), JSON.stringify(values));
}

/** The next chats with this agent begin with the same choices, except a mode in which it never asks for permission. */
export function carryOptionsOver(agentId: string, options: AgentOption[], chosen: OptionValues): void {
  const isSafe = ({ choices, value }: AgentOption): boolean =>
    choices.some((one) => one.value === value && !one.asksNobody);
  preferOptions(agentId, valuesOf(options.filter(isSafe), chosen));
}

/** Leaves out each choice that the options do not have as their current value. */
export function valuesOf(options: AgentOption[], chosen: OptionValues): OptionValues {
  return Object.fromEntries(
    options.filter(({ id, value }) => chosen[id] === value).map(({ id, value }) => [id, value]),
  );
}

/** What is chosen for a chat that has not been begun. */
export function useNewOptions(agentId: string | undefined): [OptionValues, (values: OptionValues) => void] {
  const [stored] = useStoredText(keyOf(agentId));
  const chosen: OptionValues = JSON.parse(stored || "{}");
  return [chosen, (values) => preferOptions(agentId, { ...chosen, ...values })];
}
