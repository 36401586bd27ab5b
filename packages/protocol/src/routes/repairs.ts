import * as z from "zod";
import { Id, Natural } from "../records.ts";
import { Problem, Root } from "../transcripts.ts";
import { Nothing, type Route } from "./route.ts";
import { InTranscript } from "./transcripts.ts";

export const Repair = z.object({
  root: z.string(),
  path: z.string(),
  /** Of the file as it was found. */
  fingerprint: z.string(),
  /** Each problem, and what is done about it. None if the file is sound. */
  mends: z.array(Problem.extend({ change: z.string() })),
  /** The revision that holds the file as it was. Null if nothing was changed. */
  original: Natural.nullable(),
  /** Of the file as it was left. */
  size: Natural,
});
export type Repair = z.infer<typeof Repair>;

export const repairRoutes = {
  /** Of every file that is on disk, as it was last backed up. */
  listProblems: {
    method: "GET",
    path: "/transcript-problems",
    ownerOnly: true,
    input: Nothing,
    reply: z.object({ problems: z.array(Problem.extend({ conversationId: Id, title: z.string() })) }),
  },
  /** On its host. With a dry run's `fingerprint` it mends only that very file, and a resend gets the same reply. */
  repairTranscript: {
    method: "POST",
    path: "/transcripts/:id/repair",
    ownerOnly: true,
    input: InTranscript.extend({
      root: Root.shape.dir.optional(),
      dryRun: z.boolean().default(false),
      fingerprint: z.string().max(200).optional(),
    }),
    reply: Repair,
  },
  /** Takes what the repair gave. It is a restore of the original, which is refused whenever a repair would be, or the file has grown. */
  undoRepair: {
    method: "POST",
    path: "/transcripts/:id/repair/undo",
    ownerOnly: true,
    input: InTranscript.extend({ root: Root.shape.dir, original: Natural, size: Natural }),
    reply: Nothing,
  },
} as const satisfies Record<string, Route>;
