// The two HTTP routes that a machine calls for itself. No page calls them, so they are not in the table of routes.
import { Id, MAX_TITLE_LENGTH, Pane, type Route, routes } from "@rejoin/protocol";
import * as z from "zod";

/** A host makes its own key, so the token that paired it is of no use to whoever sees it afterwards. */
export const HOST_KEY_PREFIX = "host.";
export const PANE_TOKEN_PREFIX = "pane.";

export const pairRoute = {
  method: "POST",
  path: "/hosts/pair",
  input: z.object({ token: z.string(), key: z.string().startsWith(HOST_KEY_PREFIX).min(40).max(200) }),
  reply: z.object({ id: Id, name: z.string() }),
} as const satisfies Route;

/** Makes a conversation whose main pane runs a command. A host's key may call it too, for that host. */
export const runRoute = {
  method: "POST",
  path: "/runs",
  ownerOnly: true,
  input: routes.openPane.input.pick({ command: true, env: true }).extend({
    title: z.string().max(MAX_TITLE_LENGTH),
    workspace: z.string().min(1).max(4096),
    hostId: Id.optional(),
  }),
  reply: z.object({ pane: Pane }),
} as const satisfies Route;
export type RunInput = z.infer<typeof runRoute.input>;
