import { OnDemand } from "../lib/on-demand.ts";

export const startScreen = new OnDemand(() => import("./start-screen.tsx"));
