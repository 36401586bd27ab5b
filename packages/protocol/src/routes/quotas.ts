import * as z from "zod";
import { Quota } from "../quota.ts";
import { Id } from "../records.ts";
import { Nothing, type Route } from "./route.ts";

export const quotaRoutes = {
  getQuota: { method: "GET", path: "/quota", input: Nothing, reply: Quota },
  listQuotas: {
    method: "GET",
    path: "/quotas",
    ownerOnly: true,
    input: Nothing,
    reply: z.object({ quotas: z.array(Quota.extend({ userId: Id })) }),
  },
  setQuota: {
    method: "PUT",
    path: "/users/:userId/quota",
    ownerOnly: true,
    input: Quota.pick({ limitBytes: true }).extend({ userId: Id }),
    reply: Nothing,
  },
} as const satisfies Record<string, Route>;
