import * as z from "zod";
import { MAX_PIN_BYTES, Pane, PaneSlot, shellCommand } from "../panes.ts";
import { Id, Natural } from "../records.ts";
import { entries, InConversation, Nothing, type Route } from "./route.ts";

const MAX_COMMAND_BYTES = 64 * 1024;

const InPane = InConversation.extend({ paneId: Id });
const OnePane = z.object({ pane: Pane });

export const PaneTarget = z.object({
  pane: PaneSlot.optional(),
  /** Not checked as an id, since one that names no pane falls back to `pane`. An empty one is absent. */
  paneId: z.string().max(1000).optional(),
});
export type PaneTarget = z.infer<typeof PaneTarget>;

export const Denylist = z.object({
  names: z.array(z.string().regex(/^[^\s/]{1,255}$/, "must be a program's name, with no path or space")).max(1000),
});

export const TreeEntry = z.object({
  id: Id,
  title: z.string(),
  workspace: z.string().nullable(),
  panes: z.array(Pane),
  restoreCommand: z.string().optional(),
  splitRestoreCommand: z.string().optional(),
});
export type TreeEntry = z.infer<typeof TreeEntry>;

export const paneRoutes = {
  listPanes: {
    method: "GET",
    path: "/conversations/:conversationId/panes",
    ownerOnly: true,
    input: InConversation,
    /** `unavailable` says why its host can run none. */
    reply: z.object({ panes: z.array(Pane), unavailable: z.string().nullable() }),
  },
  /** One that is open already is given as it is, and shown if it was hidden. */
  openPane: {
    method: "POST",
    path: "/conversations/:conversationId/panes",
    ownerOnly: true,
    input: InConversation.extend({
      pane: PaneSlot,
      command: shellCommand(MAX_COMMAND_BYTES).optional(),
      /** In place of the host's, for this one shell. It is never stored. */
      env: entries(z.string().regex(/^[^\0=]+$/), z.string().regex(/^[^\0]*$/)).optional(),
    }),
    reply: OnePane,
  },
  updatePane: {
    method: "PATCH",
    path: "/conversations/:conversationId/panes/:paneId",
    ownerOnly: true,
    input: InPane.extend({ hidden: z.boolean() }),
    reply: OnePane,
  },
  closePane: {
    method: "DELETE",
    path: "/conversations/:conversationId/panes/:paneId",
    ownerOnly: true,
    input: InPane,
    reply: Nothing,
  },
  /** A pane's own token is good for this route alone, and for that pane alone. */
  pinPane: {
    method: "PUT",
    path: "/conversations/:conversationId/pin",
    ownerOnly: true,
    input: InConversation.extend({
      ...PaneTarget.shape,
      command: shellCommand(MAX_PIN_BYTES).optional(),
      none: z.boolean().optional(),
      clear: z.boolean().optional(),
    }).refine(
      ({ command, none, clear }) => [command, none, clear].filter(Boolean).length === 1,
      "needs exactly one of a command, none and clear",
    ),
    /** `restorePanes` is the setting, without which no pin runs. */
    reply: OnePane.extend({ restorePanes: z.boolean() }),
  },
  clearCapturedCommands: {
    method: "DELETE",
    path: "/captured-commands",
    ownerOnly: true,
    input: Nothing,
    reply: z.object({ cleared: Natural }),
  },
  getDenylist: { method: "GET", path: "/settings/denylist", ownerOnly: true, input: Nothing, reply: Denylist },
  setDenylist: { method: "PUT", path: "/settings/denylist", ownerOnly: true, input: Denylist, reply: Denylist },
  getTree: {
    method: "GET",
    path: "/tree",
    ownerOnly: true,
    input: Nothing,
    reply: z.object({ conversations: z.array(TreeEntry) }),
  },
} as const satisfies Record<string, Route>;
