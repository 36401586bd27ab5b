export { toPane, toTreeEntry } from "./pane-rules.ts";
export { Terminals } from "./terminals.ts";
