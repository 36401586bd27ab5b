// A conversation names its model in its option `model`, as `llama3.2@localhost:11434`.
import { type AgentSummary, endpointName } from "@rejoin/protocol";
import type { Endpoint } from "./endpoints.ts";

/** An endpoint, and those of its models that someone may choose. */
export interface Offered {
  endpoint: Endpoint;
  models: string[];
}

export const choiceOf = ({ site, model }: Pick<Endpoint, "site" | "model">): string => `${model}@${site}`;

/** A model's name can have an `@` too, but a host cannot. */
export function parseChoice(choice: string): Pick<Endpoint, "site" | "model"> {
  const at = choice.lastIndexOf("@");
  return at < 0 ? { model: choice, site: "" } : { model: choice.slice(0, at), site: choice.slice(at + 1) };
}

/** The first endpoint is the default. */
export function modelAgentOf(offered: Offered[]): AgentSummary | null {
  const first = offered[0]?.endpoint;
  if (!first) return null;
  const isAlone = offered.length === 1;
  const choices = offered.flatMap(({ endpoint: { name, site }, models }) =>
    models.map((model) => ({
      value: choiceOf({ site, model }),
      label: isAlone ? model : `${model} · ${name || site}`,
    })),
  );
  return {
    id: "model",
    label: choices.length === 1 ? first.model : "Chat",
    description: `Answers from ${isAlone ? endpointName(first) : "the model that you choose"}.`,
    options: [{ id: "model", label: "Model", category: "model", value: choiceOf(first), choices }],
  };
}
