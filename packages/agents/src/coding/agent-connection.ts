import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import { LimitReached } from "../agent.ts";
import { withinGrace } from "./grace.ts";
import type { ProcessTree } from "./process-tree.ts";
import type { Program } from "./programs.ts";

const SIGNED_OUT = -32000;
/** With no browser to open, a signed-out Gemini CLI prints this in place of the protocol, and waits. */
const SIGN_IN_PROMPT = "Enter the authorization code:";
const CAPABILITIES: acp.ClientCapabilities = { session: { notices: {}, cursors: {} }, elicitation: { form: {} } };

const ErrorDetails = z.object({ details: z.string(), message: z.string(), reason: z.string() }).partial().catch({});

/**
 * How Claude Code, Codex and Gemini CLI, in that order, report a usage limit. It gives the time of the reset, if known.
 */
const Limit = z.union([
  z
    .object({
      data: z.object({ errorKind: z.enum(["rate_limit", "billing_error"]), resetsAt: z.iso.datetime().optional() }),
    })
    .transform(({ data }) => data.resetsAt),
  z.object({ data: z.object({ codexErrorInfo: z.literal("usageLimitExceeded") }) }).transform(() => undefined),
  z.object({ code: z.literal(429) }).transform(() => undefined),
]);

/**
 * `held`: another program has the session. `forgotten`: the agent lacks it. `refused`: any other error that it gave.
 */
export class AgentError extends Error {
  readonly reason: "signedOut" | "held" | "forgotten" | "refused" | "crashed";

  constructor(reason: AgentError["reason"], message: string) {
    super(message);
    this.reason = reason;
  }
}

export interface AgentHandlers {
  onUpdate(notification: acp.SessionNotification): void;
  onPermission(request: acp.RequestPermissionRequest): Promise<acp.RequestPermissionOutcome>;
  onForm(request: acp.CreateElicitationRequest): Promise<acp.CreateElicitationResponse>;
  /** The agent's output is not read until what this gives has resolved, and so the agent waits. */
  untilThereIsRoom(): Promise<void> | undefined;
}

/**
 * The Agent Client Protocol, over a process's input and output. Its failures have words that a person can act
 * on.
 */
export class AgentConnection {
  readonly #tree: ProcessTree;
  readonly #program: Program;
  readonly #connection: acp.ClientConnection;

  constructor(tree: ProcessTree, program: Program, handlers: AgentHandlers) {
    this.#tree = tree;
    this.#program = program;
    const { stdin, stdout } = tree.root;
    const paced = new TransformStream<Uint8Array, Uint8Array>({
      async transform(chunk, next) {
        await handlers.untilThereIsRoom();
        next.enqueue(chunk);
      },
    });
    const output = (Readable.toWeb(stdout) as ReadableStream<Uint8Array>).pipeThrough(paced);
    const { session, elicitation } = acp.methods.client;
    this.#connection = acp
      .client({ name: "rejoin" })
      .onNotification(session.update, ({ params }) => handlers.onUpdate(params))
      .onRequest(session.requestPermission, async ({ params }) => ({ outcome: await handlers.onPermission(params) }))
      .onRequest(elicitation.create, ({ params }) => handlers.onForm(params))
      .connect(acp.ndJsonStream(Writable.toWeb(stdin), output));
    // A child that it left behind can hold the pipe open.
    void tree.exited.then(() => withinGrace(this.#connection.closed)).then(() => this.close());
  }

  /** Resolves once it can no longer be spoken to. */
  get closed(): Promise<void> {
    return this.#connection.closed;
  }

  get signal(): AbortSignal {
    return this.#connection.signal;
  }

  async initialize(): Promise<acp.InitializeResponse> {
    const params = { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: CAPABILITIES };
    const reply = await this.#unlessAskedToSignIn(
      this.request<acp.InitializeResponse>(acp.methods.agent.initialize, params),
    );
    if (reply.protocolVersion === acp.PROTOCOL_VERSION) return reply;
    throw new Error(
      `${this.#program.label} speaks version ${reply.protocolVersion} of the protocol, and Rejoin version 1.`,
    );
  }

  async request<Reply = unknown>(method: string, params: object): Promise<Reply> {
    const { label } = this.#program;
    try {
      return await this.#connection.agent.request<Reply>(method, params);
    } catch (error) {
      if (!(error instanceof acp.RequestError)) {
        const cause = (await withinGrace(this.#tree.exited)) ?? (error as Error).message;
        throw new AgentError("crashed", `${label} ended unexpectedly (${cause}). ${this.#tree.lastWords}`.trim());
      }
      const { details, message, reason } = ErrorDetails.parse(error.data);
      const whole = [error.message, details ?? message].filter(Boolean).join(": ");
      const said = whole.replace(/^Internal error: /, "");
      if (reason === "thread_active_writer") throw new AgentError("held", said);
      if (error.code === SIGNED_OUT) throw this.#signedOut(`It said: ${said}`);
      const limit = Limit.safeParse(error);
      if (limit.success) throw new LimitReached(`${label} said: ${said}`, limit.data ? Date.parse(limit.data) : null);
      // Codex resumes a thread that is still in its index, and misses the file only at the prompt.
      const isForgotten = (details ?? message)?.startsWith("thread not found:");
      throw new AgentError(isForgotten ? "forgotten" : "refused", `${label} said: ${said}`);
    }
  }

  cancel(sessionId: string): void {
    this.#connection.agent.notify(acp.methods.agent.session.cancel, { sessionId }).catch(() => {});
  }

  close(): void {
    this.#connection.close();
  }

  #unlessAskedToSignIn<Reply>(reply: Promise<Reply>): Promise<Reply> {
    const { stdout } = this.#tree.root;
    return new Promise((resolve, reject) => {
      const listen = (output: Buffer): void => {
        if (output.includes(SIGN_IN_PROMPT)) reject(this.#signedOut(""));
      };
      stdout.on("data", listen);
      void reply.then(resolve, reject).finally(() => stdout.off("data", listen));
    });
  }

  #signedOut(detail: string): AgentError {
    const { label, signIn } = this.#program;
    return new AgentError("signedOut", `${label} is not signed in. On its machine, ${signIn}. ${detail}`.trim());
  }
}
