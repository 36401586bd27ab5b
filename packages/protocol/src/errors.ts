import * as z from "zod";

const ERRORS = {
  unauthenticated: { status: 401, retryable: false },
  forbidden: { status: 403, retryable: false },
  not_found: { status: 404, retryable: false },
  invalid_query: { status: 400, retryable: false },
  conflict: { status: 409, retryable: false },
  too_large: { status: 413, retryable: false },
  rate_limited: { status: 429, retryable: true },
  upstream_failure: { status: 503, retryable: true },
  internal_error: { status: 500, retryable: false },
} as const;

export type ErrorCode = keyof typeof ERRORS;

export const WireError = z.object({
  code: z.enum(Object.keys(ERRORS) as ErrorCode[]),
  message: z.string(),
  retryable: z.boolean(),
  reason: z.string().optional(),
  /** Where in the input the fault is. The message begins with it too. */
  field: z.string().optional(),
});
export type WireError = z.infer<typeof WireError>;

export class RejoinError extends Error {
  override readonly name = "RejoinError";
  readonly code: ErrorCode;
  readonly reason: string | undefined;
  /** Where in the input the fault is, such as `ops[0].message.id`. */
  field: string | undefined;

  constructor(code: ErrorCode, message: string, options: { reason?: string; cause?: unknown } = {}) {
    super(message, { cause: options.cause });
    this.code = code;
    this.reason = options.reason;
  }

  /** Each packed library has its own copy of this class. */
  static override [Symbol.hasInstance](value: unknown): value is RejoinError {
    return value instanceof Error && value.name === "RejoinError";
  }

  /** Its message may be shown to a person, to whom a field's path means nothing. */
  static fromWire({ code, message, reason, field }: WireError): RejoinError {
    const words = field ? message.replace(`${field}: `, "") : message;
    return Object.assign(new RejoinError(code, words, { reason }), { field });
  }

  /** An unforeseen error becomes a passing failure, so that its details stay out of replies. */
  static from(error: unknown): RejoinError {
    if (error instanceof RejoinError) return error;
    return new RejoinError("upstream_failure", "Something went wrong. Try again.", { cause: error });
  }

  get status(): (typeof ERRORS)[ErrorCode]["status"] {
    return ERRORS[this.code].status;
  }

  get retryable(): boolean {
    return ERRORS[this.code].retryable;
  }

  toWire(): WireError {
    const { code, message, retryable, reason, field } = this;
    return { code, message, retryable, reason, field };
  }
}

/** Missing, removed and unshared must look the same, so they share one error. */
export function conversationNotFound(): RejoinError {
  return new RejoinError("not_found", "There is no such conversation.");
}

/** For a `catch`, where the thing that was asked for may have been deleted meanwhile. Any other error is thrown again. */
export function ignoreNotFound(error: unknown): undefined {
  if (RejoinError.from(error).code !== "not_found") throw error;
}
