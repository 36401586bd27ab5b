import { OnDemand } from "../lib/on-demand.ts";

export const extras = new OnDemand(() => import("./extras.ts"));
