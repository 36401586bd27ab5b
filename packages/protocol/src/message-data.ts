import * as z from "zod";
import type { Message } from "./records.ts";
import { validate } from "./validate.ts";

const FormValue = z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]);

const FormField = z.object({
  id: z.string(),
  label: z.string(),
  description: z.string().optional(),
  /** A `text` with choices takes one of them, and a `list` any number. */
  type: z.enum(["text", "number", "integer", "boolean", "list"]),
  choices: z.array(z.object({ value: z.string(), label: z.string(), description: z.string().optional() })).optional(),
  required: z.boolean().optional(),
  default: FormValue.optional(),
  /** Of a number. */
  minimum: z.number().optional(),
  maximum: z.number().optional(),
});
export type FormField = z.infer<typeof FormField>;

/** By the id of each field that was filled in. */
export const FormValues = z.record(z.string(), FormValue);
export type FormValues = z.infer<typeof FormValues>;

/** The `data` of each kind, whoever writes it. A writer may add fields, and kinds of its own. */
const MESSAGE_DATA = {
  tool: z.object({
    name: z.string(),
    title: z.string().optional(),
    callId: z.string().optional(),
    state: z.enum(["pending", "running", "completed", "failed"]),
    input: z.unknown().optional(),
    output: z.unknown().optional(),
    /** Of a command, where its output does not say. */
    exitCode: z.int().optional(),
    /** Names the subagents that the call started: it is one of the `/`-separated parts of their `sourceId`. */
    subagent: z.string().optional(),
  }),
  diff: z.object({
    path: z.string(),
    /** Null for a file that is created. */
    oldText: z.string().nullable(),
    /** Null for a file that is removed. */
    newText: z.string().nullable(),
    /** The texts are a part of the file, so their line numbers are not the file's. */
    excerpt: z.boolean().optional(),
    /** The file's line on which an excerpt begins, if that is known. */
    firstLine: z.int().positive().optional(),
    /** For a file that is moved: where it was, or null if that is not known. */
    oldPath: z.string().nullable().optional(),
    callId: z.string().optional(),
  }),
  plan: z.object({
    entries: z.array(z.object({ text: z.string(), state: z.enum(["pending", "running", "completed"]) })),
  }),
  permission: z.object({
    title: z.string(),
    callId: z.string().optional(),
    options: z.array(
      z.object({
        id: z.string(),
        label: z.string(),
        effect: z.enum(["allow", "reject"]),
        /** It decides later requests too. */
        lasting: z.boolean().optional(),
      }),
    ),
    state: z.enum(["waiting", "answered", "cancelled", "expired"]),
    chosenOptionId: z.string().optional(),
    /** The message's text is a plan, in Markdown. */
    isPlan: z.boolean().optional(),
    /** A question has a form, which is sent with the option that allows. */
    fields: z.array(FormField).optional(),
    values: FormValues.optional(),
  }),
  image: z.object({
    // SVG is left out because it is markup.
    mediaType: z.enum(["image/png", "image/jpeg", "image/gif", "image/webp"]),
    base64: z.base64(),
  }),
};

type TypedKind = keyof typeof MESSAGE_DATA;
export type MessageData<Kind extends TypedKind> = z.infer<(typeof MESSAGE_DATA)[Kind]>;
export type TypedContent = { [Kind in TypedKind]: { kind: Kind; data: MessageData<Kind> } }[TypedKind];

/**
 * A message's `data`, narrowed by its kind; null if it has none, or its kind is not a typed one.
 * Throws `invalid_query` if the data does not fit the kind.
 */
export function typedContent({ kind, data }: Pick<Message, "kind" | "data">): TypedContent | null {
  if (data === null || !Object.hasOwn(MESSAGE_DATA, kind)) return null;
  return { kind, data: validate(MESSAGE_DATA[kind as TypedKind], data, "data") } as TypedContent;
}

/** The end of a file's path, which is the part worth a line on a phone. */
export function shortPath(path: string): string {
  return path.split(/[/\\]/).slice(-2).join("/");
}

/** Such as "Deleted notes.txt". `show` can shorten the paths. */
export function describeChange(
  { path, oldPath, oldText, newText }: MessageData<"diff">,
  status: Message["status"],
  show: (path: string) => string = String,
): string {
  const isDone = status === "complete";
  if (oldPath !== undefined) {
    return `${isDone ? "Renamed" : "Proposed renaming"} ${oldPath === null ? "a file" : show(oldPath)} to ${show(path)}`;
  }
  if (newText === null) return `${isDone ? "Deleted" : "Proposed deleting"} ${show(path)}`;
  const verb = oldText === null ? "Created" : oldText === "" ? "Wrote" : "Edited";
  return `${isDone ? verb : "Proposed for"} ${show(path)}`;
}

/** Each field of a form that was filled in, in words. */
export function describeAnswers({
  fields = [],
  values = {},
}: MessageData<"permission">): [question: string, answer: string][] {
  return fields
    .filter(({ id }) => Object.hasOwn(values, id))
    .map(({ id, label, choices }) => {
      const wordsFor = (value: unknown): string =>
        choices?.find((choice) => choice.value === value)?.label ??
        (typeof value === "boolean" ? (value ? "Yes" : "No") : String(value));
      return [label, [values[id]].flat().map(wordsFor).join(", ")];
    });
}
