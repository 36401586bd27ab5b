export { Terminals, type TerminalsOptions } from "./terminals.ts";
export type { Viewer } from "./viewer.ts";
