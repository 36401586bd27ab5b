// Asks an OpenAI-compatible endpoint which of its models can chat.
import { type Clock, ModelEndpoint } from "@rejoin/protocol";
import * as z from "zod";

/** A person waits for this on the settings page. */
const PATIENCE_MS = 10_000;
/** The longest catalogues, with a paragraph on each model, are about a megabyte. */
const MAX_BYTES = 8 * 1024 * 1024;
const NOT_CHAT_TYPE = /embed|rerank|moderation|image|audio|video|speech|transcri|tts/i;

const URL_HINT = "Check that the URL ends as the provider says, often in /v1.";
const STATUS_HINTS: Record<number, string> = { 401: "Check the API key.", 403: "Check the API key.", 404: URL_HINT };

/** Providers have their own ways to say what a model is for, and most say nothing. */
const Entry = z.object({
  id: ModelEndpoint.shape.model.regex(/^[^\p{Cc}\p{Cs}]+$/u),
  type: z.string().catch(""),
  capabilities: z.object({ completion_chat: z.boolean() }).nullable().catch(null),
  architecture: z
    .object({ output_modalities: z.array(z.string()) })
    .nullable()
    .catch(null),
});
const Entries = z.array(Entry.nullable().catch(null));
/** Some send the bare list, and an empty one can be null. */
const Catalogue = z.union([Entries, z.object({ data: Entries.nullable() }).transform(({ data }) => data ?? [])]);

function canChat({ type, capabilities, architecture }: z.infer<typeof Entry>): boolean {
  const writesText = architecture?.output_modalities.includes("text") ?? true;
  return writesText && capabilities?.completion_chat !== false && !NOT_CHAT_TYPE.test(type);
}

/** The error never has the endpoint's own words, which can quote the key. */
export type Fetched = { models: string[] } | { error: string };

export async function fetchModels(
  { url, key }: Omit<ModelEndpoint, "model">,
  clock: Clock,
  request = new AbortController(),
): Promise<Fetched> {
  const cancel = clock.after(PATIENCE_MS, () => request.abort(new Error(`no answer in ${PATIENCE_MS / 1000} seconds`)));
  try {
    // `fetch` leaves the key behind if it is redirected to another origin.
    const headers = key ? { Authorization: `Bearer ${key}` } : undefined;
    const response = await fetch(`${url.replace(/\/$/, "")}/models`, { headers, signal: request.signal });
    const { ok, status, body } = response;
    if (!ok) return { error: `The endpoint answered ${status}. ${STATUS_HINTS[status] ?? ""}`.trim() };
    const entries = Catalogue.safeParse(await readJson(body)).data;
    if (!entries) return { error: `The endpoint's answer is not a list of models. ${URL_HINT}` };
    const models = new Set(entries.flatMap((entry) => (entry && canChat(entry) ? [entry.id] : [])));
    return { models: [...models] };
  } catch (error) {
    return { error: `The request to the endpoint failed: ${causeOf(error)}.` };
  } finally {
    cancel();
    request.abort();
  }
}

/** Undefined if it is not JSON. */
async function readJson(body: Response["body"]): Promise<unknown> {
  let size = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(bytes, output) {
      size += bytes.length;
      if (size > MAX_BYTES) throw new Error(`its list is over ${MAX_BYTES / 1024 / 1024} MiB`);
      output.enqueue(bytes);
    },
  });
  const text = await new Response(body?.pipeThrough(bounded)).text();
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** `fetch` itself says only "fetch failed", and has an error for each address that it tried. */
function causeOf(error: unknown): string {
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  if (!(error instanceof Error)) return String(error);
  return error.cause ? causeOf(error.cause) : error.message;
}
