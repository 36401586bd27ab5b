import * as z from "zod";
import { Id, Natural } from "./records.ts";

export const MAX_PIN_BYTES = 1024;
export const MAX_INPUT_LENGTH = 1024 * 1024;
export const MAX_TERMINAL_SIZE = { cols: 500, rows: 200 };
export const SCROLLBACK_LINES = 2000;

export const PaneSlot = z.enum(["main", "split"]);
export type PaneSlot = z.infer<typeof PaneSlot>;

export const Pane = z.object({
  /** It stays with a split that becomes the main pane. */
  id: Id,
  pane: PaneSlot,
  /** The machine that it runs on. */
  host: z.string(),
  /** A split that is out of sight, and still running. */
  hidden: z.boolean(),
  initialCommand: z.string().nullable(),
  /** Its pin: a command, empty for a plain shell, or left out. */
  restoreCommand: z.string().optional(),
});
export type Pane = z.infer<typeof Pane>;

/** Code for a shell. */
export const shellCommand = (maxBytes: number): z.ZodString =>
  z
    .string()
    .regex(/\S/, "must not be empty")
    .regex(/^[^\0\p{Surrogate}]*$/u, "must be text with no NUL in it")
    .refine((text) => new TextEncoder().encode(text).length <= maxBytes, `must be at most ${maxBytes} bytes of UTF-8`);

export const TerminalSize = z.object({
  cols: z.int().min(2).max(MAX_TERMINAL_SIZE.cols),
  rows: z.int().min(1).max(MAX_TERMINAL_SIZE.rows),
});
export type TerminalSize = z.infer<typeof TerminalSize>;

export const PANE_SOCKET_PREFIX = "/ws/panes/";

export const ViewerFrame = z.discriminatedUnion("type", [
  z.object({ type: z.literal("input"), data: z.string().max(MAX_INPUT_LENGTH) }),
  /** The size that this viewer has room for. The pane takes it now, and again whenever this viewer types. */
  TerminalSize.extend({ type: z.literal("resize") }),
  /** The length of the `data` that it has drawn since its last ACK. */
  z.object({ type: z.literal("ack"), length: Natural }),
  z.object({ type: z.literal("ping") }),
]);
export type ViewerFrame = z.infer<typeof ViewerFrame>;

export const PaneFrame = z.discriminatedUnion("type", [
  /** Draws the whole screen and its scrollback, on a terminal of this size that has just been reset. */
  TerminalSize.extend({ type: z.literal("screen"), data: z.string() }),
  z.object({ type: z.literal("output"), data: z.string() }),
  TerminalSize.extend({ type: z.literal("size") }),
  z.object({ type: z.literal("heartbeat") }),
  /** Final. With no error, the pane has been closed. */
  z.object({ type: z.literal("ended"), error: z.string().nullable() }),
]);
export type PaneFrame = z.infer<typeof PaneFrame>;
