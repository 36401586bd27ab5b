import { PassThrough, Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk/unstable";
import type { Usage } from "@rejoin/protocol";
import type { Environment } from "@rejoin/transcripts";
import * as z from "zod";
import type { AgentEvent, CutShort } from "../agent.ts";
import type { Seam } from "../seam.ts";
import { Ending } from "./ending.ts";
import { presetOf } from "./presets.ts";
import { ProcessTree, withinGrace } from "./process-tree.ts";
import type { Program } from "./programs.ts";
import { SessionUpdates } from "./session-updates.ts";

const SIGNED_OUT = -32000;
/** With no browser to open, a signed-out Gemini CLI prints this in place of the protocol, and waits. */
const SIGN_IN_PROMPT = "Enter the authorization code:";
const { initialize, session } = acp.methods.agent;

const Count = z.int().nonnegative().nullish();
/** Not yet in the stable protocol, though the presets all send it. */
const WithUsage = z.object({
  usage: z.object({ inputTokens: Count, cachedReadTokens: Count, cachedWriteTokens: Count, outputTokens: Count }),
});
const ErrorDetails = z.object({ details: z.string(), message: z.string(), reason: z.string() }).partial().catch({});

/** `refused` is the agent's own word that it will not do what it was asked, and `forgotten` that it lacks the session. */
export class AgentError extends Error {
  readonly reason: "signedOut" | "held" | "forgotten" | "refused" | "crashed";

  constructor(reason: AgentError["reason"], message: string) {
    super(message);
    this.reason = reason;
  }
}

interface Turn {
  events: PassThrough;
  updates: SessionUpdates;
  ending: Ending;
  /** Settles each permission request that is waiting. */
  questions: Set<(outcome: acp.RequestPermissionOutcome) => void>;
  answered: Promise<void>;
}

/** One agent's process, spoken to over the Agent Client Protocol. It holds one session. */
export class AgentProcess {
  readonly tree: ProcessTree;
  sessionId = "";
  readonly #program: Program;
  readonly #workspace: string;
  readonly #connection: acp.ClientConnection;
  readonly #environment: Environment;
  /** As it calls itself, which tells what a custom command runs. */
  #name: string | undefined;
  #modes: acp.SessionModeState | null | undefined;
  #capabilities: acp.AgentCapabilities = {};
  /** What arrives while this is null is dropped, a load's replay above all: Rejoin's own rows are the record. */
  #turn: Turn | null = null;
  #ended: Promise<void> | null = null;
  #goOnReading = (): void => {};

  constructor(program: Program, workspace: string, environment: Environment) {
    if (!program.argv) throw new Error(program.detail);
    this.#program = program;
    this.#workspace = workspace;
    this.#environment = environment;
    this.tree = new ProcessTree(program.argv, workspace, environment.env);
    const { stdin, stdout } = this.tree.root;
    const output = (Readable.toWeb(stdout) as ReadableStream<Uint8Array>).pipeThrough(
      new TransformStream({ transform: async (chunk, next) => next.enqueue(await this.#whenThereIsRoom(chunk)) }),
    );
    this.#connection = acp
      .client({ name: "rejoin" })
      .onNotification(acp.methods.client.session.update, ({ params }) => this.#hear(params))
      .onRequest(acp.methods.client.session.requestPermission, async ({ params }) => ({
        outcome: await this.#ask(params),
      }))
      .connect(acp.ndJsonStream(Writable.toWeb(stdin), output));
    // A child that it left behind can hold the pipe open.
    void this.tree.exited.then(() => withinGrace(this.#connection.closed)).then(() => this.#connection.close());
  }

  /** Resolves once it can no longer be spoken to. */
  get closed(): Promise<void> {
    return this.#connection.closed;
  }

  get isUsable(): boolean {
    return !this.#ended && !this.#connection.signal.aborted;
  }

  async initialize(): Promise<void> {
    const reply = this.#connection.agent.request(initialize, {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientCapabilities: { session: { notices: {}, cursors: {} } },
    });
    const { protocolVersion, agentCapabilities, agentInfo } = await this.#unlessAskedToSignIn(this.#explained(reply));
    if (protocolVersion !== acp.PROTOCOL_VERSION) {
      throw new Error(
        `${this.#program.label} speaks version ${protocolVersion} of the protocol, and Rejoin version 1.`,
      );
    }
    this.#capabilities = agentCapabilities ?? {};
    this.#name = agentInfo?.name;
  }

  async begin(): Promise<void> {
    const begun = this.#connection.agent.request(session.new, { cwd: this.#workspace, mcpServers: [] });
    const { sessionId, modes } = await this.#explained(begun);
    this.sessionId = sessionId;
    this.#modes = modes;
  }

  async load(sessionId: string): Promise<void> {
    const { loadSession, sessionCapabilities } = this.#capabilities;
    // Resuming is quicker, since nothing is replayed.
    const method = sessionCapabilities?.resume ? session.resume : loadSession && session.load;
    if (!method) throw new AgentError("refused", "It has no way to resume one.");
    const loaded = this.#connection.agent.request(method, { sessionId, cwd: this.#workspace, mcpServers: [] });
    this.#modes = (await this.#explained(loaded))?.modes;
    this.sessionId = sessionId;
  }

  /** Leaves a mode that the person did not choose, for the one that they configured, or else one that asks them. */
  async settleMode(): Promise<void> {
    const rule = presetOf(this.#program.id, this.#name)?.modes;
    if (!rule || !this.#modes || !rule.unbidden.includes(this.#modes.currentModeId)) return;
    const configured = await rule.configured(this.#environment, this.#workspace);
    const modeId = this.#modes.availableModes.find(({ id }) => id === configured)?.id ?? rule.asking;
    if (modeId === this.#modes.currentModeId) return;
    const set = this.#connection.agent.request(session.setMode, { sessionId: this.sessionId, modeId });
    await this.#explained(set).catch(({ message }: Error) => {
      throw new Error(`The prompt was not sent, since the "${modeId}" mode could not be set. ${message}`);
    });
  }

  /** Ends with null if the agent finished. */
  async *prompt(text: string, seam: Seam | null): AsyncGenerator<AgentEvent, CutShort | null> {
    const events = new PassThrough({ objectMode: true });
    for (const sign of ["drain", "close"]) events.on(sign, () => this.#goOnReading());
    const request: acp.PromptRequest = {
      sessionId: this.sessionId,
      prompt: [{ type: "text", text: text.toWellFormed() }],
    };
    const reply = this.#explained(this.#connection.agent.request(session.prompt, request));
    const finish = (): void => {
      this.#withdrawQuestions();
      this.#turn = null;
      events.end();
      this.#goOnReading();
    };
    const updates = new SessionUpdates(this.#workspace);
    const ending = new Ending(this.#program.label);
    this.#turn = { events, updates, ending, questions: new Set(), answered: reply.then(finish, finish) };

    for await (const event of events) yield* seam?.mend(event) ?? [event];
    yield* seam?.flush() ?? [];
    const response = await reply.catch((error: Error) => error);
    if (response instanceof Error) {
      if (ending.isEchoed(response)) yield { type: "retract" };
      throw response;
    }
    yield* updates.closeUnfinished();
    const usage = usageOf(response);
    if (usage) yield { type: "usage", usage };
    return ending.judge(response.stopReason);
  }

  /** Cancels its turn, if it is in one, and then ends it with all that it started. */
  end(): Promise<void> {
    this.#ended ??= this.tree.end(() => this.#cancel()).finally(() => this.#connection.close());
    this.#goOnReading();
    return this.#ended;
  }

  async #cancel(): Promise<void> {
    const turn = this.#turn;
    if (!turn) return;
    const told = this.#connection.agent.notify(session.cancel, { sessionId: this.sessionId });
    this.#withdrawQuestions();
    await Promise.all([told, turn.answered]);
  }

  /** While nobody takes its events, as when the spool is full, its output is not read, and so it waits. */
  #whenThereIsRoom(chunk: Uint8Array): Uint8Array | Promise<Uint8Array> {
    if (this.#ended || !this.#turn?.events.writableNeedDrain) return chunk;
    return new Promise((resolve) => {
      this.#goOnReading = () => resolve(chunk);
    });
  }

  #hear({ sessionId, update }: acp.SessionNotification): void {
    if (sessionId === this.sessionId && this.#turn?.ending.admits(update)) this.#emit(this.#turn.updates.read(update));
  }

  #ask(request: acp.RequestPermissionRequest): Promise<acp.RequestPermissionOutcome> {
    return new Promise((settle) => {
      const turn = this.#turn;
      if (!turn || this.#ended) return settle({ outcome: "cancelled" });
      turn.questions.add(settle);
      this.#emit(turn.updates.ask(request, (optionId) => settle({ outcome: "selected", optionId })));
    });
  }

  #emit(events: AgentEvent[] = []): void {
    for (const event of events) this.#turn?.events.write(event);
  }

  #withdrawQuestions(): void {
    for (const settle of this.#turn?.questions ?? []) settle({ outcome: "cancelled" });
  }

  #unlessAskedToSignIn<Reply>(reply: Promise<Reply>): Promise<Reply> {
    const { stdout } = this.tree.root;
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

  /** Gives a failure words that a person can act on. */
  async #explained<Reply>(request: Promise<Reply>): Promise<Reply> {
    const { label } = this.#program;
    try {
      return await request;
    } catch (error) {
      if (!(error instanceof acp.RequestError)) {
        const cause = (await withinGrace(this.tree.exited)) ?? (error as Error).message;
        throw new AgentError("crashed", `${label} ended unexpectedly (${cause}). ${this.tree.lastWords}`.trim());
      }
      const { details, message, reason } = ErrorDetails.parse(error.data);
      const whole = [error.message, details ?? message].filter(Boolean).join(": ");
      const said = whole.replace(/^Internal error: /, "");
      if (reason === "thread_active_writer") throw new AgentError("held", said);
      if (error.code === SIGNED_OUT) throw this.#signedOut(`It said: ${said}`);
      // Codex resumes a thread that is still in its index, and misses the file only at the prompt.
      const isForgotten = (details ?? message)?.startsWith("thread not found:");
      throw new AgentError(isForgotten ? "forgotten" : "refused", `${label} said: ${said}`);
    }
  }
}

function usageOf(response: acp.PromptResponse): Usage | undefined {
  const usage = WithUsage.safeParse(response).data?.usage;
  if (!usage) return undefined;
  const inputTokens = (usage.inputTokens ?? 0) + (usage.cachedReadTokens ?? 0) + (usage.cachedWriteTokens ?? 0);
  return { inputTokens, outputTokens: usage.outputTokens ?? 0 };
}
