import * as z from "zod";
import { Nothing, type Route } from "./route.ts";

export const Finding = z.object({
  name: z.string(),
  state: z.enum(["ok", "warning", "failure"]),
  /** What was found and, unless that is well, what to do. */
  detail: z.string(),
});
export type Finding = z.infer<typeof Finding>;

export const operationRoutes = {
  diagnose: {
    method: "GET",
    path: "/diagnosis",
    ownerOnly: true,
    input: Nothing,
    reply: z.object({ checks: z.array(Finding) }),
  },
} as const satisfies Record<string, Route>;

/** Not in the table of routes, like the next, because its reply has no schema of ours. */
export const metricsRoute = { method: "GET", path: "/metrics", ownerOnly: true } as const;
export const openApiRoute = { method: "GET", path: "/openapi.json" } as const;
