import * as z from "zod";
import { Nothing, type Route } from "./route.ts";

export const Finding = z.object({
  name: z.string(),
  state: z.enum(["ok", "warning", "failure"]),
  /** What was found and, unless that is well, what to do. */
  detail: z.string(),
});
export type Finding = z.infer<typeof Finding>;

export const KeptArchive = z.object({
  file: z.string(),
  bytes: z.number(),
  createdAt: z.string(),
  kind: z.enum(["daily", "before-upgrade"]),
  /** False if the database was damaged, so that something is missing from it. */
  isWhole: z.boolean(),
});
export type KeptArchive = z.infer<typeof KeptArchive>;

export const operationRoutes = {
  listArchives: {
    method: "GET",
    path: "/archives",
    ownerOnly: true,
    input: Nothing,
    reply: z.object({
      /** Null on PostgreSQL. The newest comes first, and `failure` says why the last try made none. */
      automatic: z
        .object({ folder: z.string(), archives: z.array(KeptArchive), failure: z.string().nullable() })
        .nullable(),
    }),
  },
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
