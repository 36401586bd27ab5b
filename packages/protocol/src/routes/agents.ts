import * as z from "zod";
import { AgentOption } from "../controls.ts";
import { Nothing, type Route } from "./route.ts";

/** The agents that only talk. Any other runs commands on a host, and so is the owner's alone. */
const CHAT_AGENT_IDS = ["model", "demo"];
export const isCodingAgent = (id: string | null | undefined): boolean => Boolean(id && !CHAT_AGENT_IDS.includes(id));

export const AgentSummary = z.object({
  id: z.string(),
  label: z.string(),
  description: z.string(),
  options: z.array(AgentOption).default([]),
});
export type AgentSummary = z.infer<typeof AgentSummary>;

export const ModelEndpoint = z.object({
  url: z
    .url({ protocol: /^https?$/, error: "must be an http or https URL" })
    .max(2000)
    .refine((url) => !/^[^/]*\/\/[^/?#]*@/.test(url), "must not hold a user name or password"),
  model: z.string().trim().min(1, "must name a model").max(200),
  key: z
    .string()
    .trim()
    .regex(/^[!-~]{0,4000}$/, "must be printable ASCII with no spaces")
    .optional(),
});
export type ModelEndpoint = z.infer<typeof ModelEndpoint>;

export const ModelSettings = z.object({
  endpoint: z.object({ url: z.string(), model: z.string(), hasKey: z.boolean() }).nullable(),
  fromEnvironment: z.boolean(),
});
export type ModelSettings = z.infer<typeof ModelSettings>;

export const agentRoutes = {
  listAgents: { method: "GET", path: "/agents", input: Nothing, reply: z.object({ agents: z.array(AgentSummary) }) },
  getModelSettings: { method: "GET", path: "/settings/model", ownerOnly: true, input: Nothing, reply: ModelSettings },
  setModelSettings: {
    method: "PUT",
    path: "/settings/model",
    ownerOnly: true,
    input: ModelEndpoint,
    reply: ModelSettings,
  },
  clearModelSettings: {
    method: "DELETE",
    path: "/settings/model",
    ownerOnly: true,
    input: Nothing,
    reply: ModelSettings,
  },
} as const satisfies Record<string, Route>;
