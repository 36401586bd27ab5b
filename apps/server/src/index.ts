// What it takes to answer requests with no port, as the simulation does.
export { createApp } from "./http/app.ts";
export { readFollowed } from "./http/followed-reads.ts";
export { Site } from "./http/site.ts";
export { upgradeHandler } from "./http/upgrade.ts";
export { Identity } from "./identity.ts";
export type { Services } from "./services.ts";
