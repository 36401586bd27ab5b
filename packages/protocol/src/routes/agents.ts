import * as z from "zod";
import { AgentOption } from "../controls.ts";
import { Id } from "../records.ts";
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

/** What the owner says of an endpoint, beside where it is. */
export const EndpointDetails = z.object({
  /** Without one, it goes by its URL's host. */
  name: z.string().trim().max(60).default(""),
  systemPrompt: z.string().trim().max(20_000).default(""),
  /** Other users may choose any of its models. Otherwise they get only the default endpoint's default model. */
  shared: z.boolean().default(false),
});
export type EndpointDetails = z.infer<typeof EndpointDetails>;

export const EndpointSummary = z.object({
  id: z.string(),
  name: z.string(),
  url: z.string(),
  model: z.string(),
  hasKey: z.boolean(),
  systemPrompt: z.string(),
  shared: z.boolean(),
  fromEnvironment: z.boolean(),
  /** As it last listed them. Null until it has. */
  models: z.array(z.string()).nullable(),
  /** Why the latest attempt to list them failed. */
  listingError: z.string().nullable(),
});
export type EndpointSummary = z.infer<typeof EndpointSummary>;

export const endpointName = ({ name, url }: { name: string; url: string }): string => name || new URL(url).host;

const OfEndpoint = z.object({ endpointId: Id });
/** The default is first. */
const EndpointList = z.object({ endpoints: z.array(EndpointSummary) });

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
  listEndpoints: { method: "GET", path: "/settings/endpoints", ownerOnly: true, input: Nothing, reply: EndpointList },
  putEndpoint: {
    method: "PUT",
    path: "/settings/endpoints/:endpointId",
    ownerOnly: true,
    input: OfEndpoint.extend({ ...ModelEndpoint.shape, ...EndpointDetails.shape }),
    reply: EndpointList,
  },
  removeEndpoint: {
    method: "DELETE",
    path: "/settings/endpoints/:endpointId",
    ownerOnly: true,
    input: OfEndpoint,
    reply: EndpointList,
  },
  setDefaultEndpoint: {
    method: "POST",
    path: "/settings/endpoints/:endpointId/default",
    ownerOnly: true,
    input: OfEndpoint,
    reply: EndpointList,
  },
  /** For an endpoint that need not be saved yet. */
  probeModels: {
    method: "POST",
    path: "/settings/endpoints/:endpointId/models",
    ownerOnly: true,
    input: OfEndpoint.extend(ModelEndpoint.omit({ model: true }).shape),
    reply: z.object({ models: z.array(z.string()), listingError: z.string().nullable() }),
  },
} as const satisfies Record<string, Route>;
