import type { Handlers } from "../handler.ts";

export const repairHandlers = {
  listProblems: (_, { repairs }) => repairs.listProblems(),
  repairTranscript: (input, { repairs }) => repairs.repair(input),
  undoRepair: (input, { repairs }) => repairs.undo(input).then(() => ({})),
} satisfies Partial<Handlers>;
