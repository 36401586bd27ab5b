import type { Handlers } from "../handler.ts";

export const repairHandlers = {
  listProblems: (_, { hosts }) => hosts.transcripts.listProblems(),
  repairTranscript: (input, { hosts }) => hosts.transcripts.repair(input),
  undoRepair: (input, { hosts }) => hosts.transcripts.undoRepair(input).then(() => ({})),
} satisfies Partial<Handlers>;
