export * from "./calls.ts";
export * from "./frames.ts";
export * from "./host-calls.ts";
export * from "./pairing.ts";
export * from "./paths.ts";
export * from "./server-calls.ts";
export * from "./turn-request.ts";
export * from "./waiting.ts";
