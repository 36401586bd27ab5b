import * as z from "zod";
import { Id, Natural } from "../records.ts";
import { Nothing, type Route } from "./route.ts";

export const Preferences = z.object({ autoResume: z.boolean(), restorePanes: z.boolean() });
export type Preferences = z.infer<typeof Preferences>;

export const ResumeDecision = z.object({
  decision: z.enum(["explicit", "fresh", "disabled", "resume", "none", "unreadable", "workspace_mismatch"]),
  /** Null means a new chat. */
  conversationId: Id.nullable(),
  /** How many newer conversations could not be read. */
  skipped: Natural,
  /** One line for a person. Null when they got just what they asked for. */
  receipt: z.string().nullable(),
});
export type ResumeDecision = z.infer<typeof ResumeDecision>;

export const resumeRoutes = {
  getPreferences: { method: "GET", path: "/settings", ownerOnly: true, input: Nothing, reply: Preferences },
  setPreferences: {
    method: "PATCH",
    path: "/settings",
    ownerOnly: true,
    input: Preferences.partial(),
    reply: Preferences,
  },
  decideResume: {
    method: "GET",
    path: "/resume",
    ownerOnly: true,
    input: z.object({
      /** The server's own, by default. */
      workspace: z.string().min(1).max(4096).optional(),
      conversation: z
        .string()
        .trim()
        .pipe(Id.or(z.literal("")))
        .optional(),
      continue: z.stringbool().optional(),
      fresh: z.stringbool().optional(),
    }),
    reply: ResumeDecision,
  },
} as const satisfies Record<string, Route>;
