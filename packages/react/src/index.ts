export { followed } from "./followed-queries.ts";
export * from "./hooks.ts";
export { RejoinProvider, type RejoinProviderProps, useRejoin } from "./provider.tsx";
export { readKey } from "./query-keys.ts";
export { useAction } from "./use-action.ts";
