import type { Cancel, Clock } from "@rejoin/protocol";
import { TypeValidationError } from "ai";

/** Long enough for a local server to load a large model before its first word. */
export const STALL_MS = 180_000;
/** An error's words are near the start of its body. */
const KEPT_BYTES = 16 * 1024;

const URL_HINT = "the URL ends as the provider says, often in /v1.";
const STATUS_HINTS: Record<number, string> = {
  401: "Check the API key.",
  403: "Check the API key.",
  404: `If the model has been removed, choose another. Check the model's name, and that ${URL_HINT}`,
  429: "Wait a little, then retry.",
};

/** One request to an endpoint, seen as bytes. The SDK hides keep-alives, and knows only OpenAI's shape of error. */
export class ModelLink {
  readonly #clock: Clock;
  readonly #stop: AbortSignal;
  readonly #request = new AbortController();
  readonly #abort = (): void => this.#request.abort(this.#stop.reason);
  #cancelStall: Cancel | null = null;
  #response: Response | null = null;
  #start = Buffer.alloc(0);

  constructor(clock: Clock, stop: AbortSignal) {
    this.#clock = clock;
    this.#stop = stop;
    if (stop.aborted) this.#abort();
    else stop.addEventListener("abort", this.#abort);
    this.wait();
  }

  get signal(): AbortSignal {
    return this.#request.signal;
  }

  /** The endpoint has refused for too many requests, or for want of credit. */
  get isLimited(): boolean {
    return [402, 429].includes(this.#response?.status ?? 0);
  }

  /** `Retry-After` is a number of seconds, or a date. */
  get retryAt(): number | null {
    const after = this.#response?.headers.get("retry-after") ?? "";
    return (/^\d+(\.\d+)?$/.test(after) ? this.#clock.now() + Number(after) * 1000 : Date.parse(after)) || null;
  }

  readonly fetch: typeof fetch = async (input, init) => {
    const response = await fetch(input, init);
    this.#response = response;
    const watched = new TransformStream<Uint8Array, Uint8Array>({
      transform: (bytes, output) => {
        if (this.#start.length < KEPT_BYTES) this.#start = Buffer.concat([this.#start, bytes]);
        if (this.#cancelStall) this.wait();
        output.enqueue(bytes);
      },
    });
    return new Response(response.body?.pipeThrough(watched), response);
  };

  /** Gives the endpoint its time afresh. */
  wait(): void {
    const stall = (): void => this.#request.abort(new Error(`nothing arrived for ${STALL_MS / 1000} seconds`));
    this.stopWaiting();
    this.#cancelStall = this.#clock.after(STALL_MS, stall);
  }

  /** For while nothing is read, since the silence is then not the endpoint's. */
  stopWaiting(): void {
    this.#cancelStall?.();
    this.#cancelStall = null;
  }

  close(): void {
    this.stopWaiting();
    this.#stop.removeEventListener("abort", this.#abort);
    this.#abort();
  }

  /** Why the request failed, in words for a person. */
  explain(error: unknown): string {
    if (!this.#response) return `The model could not be reached: ${sentence(causeOf(error))}`;
    const { ok, status, statusText, headers } = this.#response;
    const body = this.#start.toString().trim();
    const isPage = headers.get("content-type")?.includes("html");
    if (ok && isPage) return `The model's URL answered with a web page. Check that ${URL_HINT}`;
    if (ok) return `The model's answer broke off: ${sentence(wordsIn(parsed(body)) ?? causeOf(error))}`;
    const words = wordsIn(parsed(body)) ?? ((!isPage && body) || statusText);
    const hint = this.isLimited && this.retryAt ? "" : (STATUS_HINTS[status] ?? "");
    return `The model answered ${status}: ${sentence(words)} ${hint}`.trim();
  }
}

function causeOf(error: unknown): string {
  if (TypeValidationError.isInstance(error)) return wordsIn(error.value) ?? "it sent something that is no answer";
  // The SDK's wrappers say little, such as "Failed to process successful response".
  if (error instanceof Error && error.cause instanceof Error && error.cause.message) return causeOf(error.cause);
  return wordsIn(error) ?? JSON.stringify(error);
}

function wordsIn(value: unknown): string | undefined {
  if (typeof value === "string") return value || undefined;
  if (Array.isArray(value)) return wordsIn(value[0]);
  if (typeof value !== "object" || value === null) return undefined;
  const { message, error, detail, msg } = value as Record<string, unknown>;
  return wordsIn(message) ?? wordsIn(error) ?? wordsIn(detail) ?? wordsIn(msg);
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const sentence = (text: string): string => text.trim().replace(/[^.!?]$/, "$&.");
