export * from "./schema/accounts.ts";
export * from "./schema/conversations.ts";
export * from "./schema/hosts.ts";
export * from "./schema/installation.ts";
export * from "./schema/panes.ts";
export * from "./schema/plugins.ts";
export * from "./schema/search.ts";
export * from "./schema/transcripts.ts";
