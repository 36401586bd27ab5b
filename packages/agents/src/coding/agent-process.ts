import * as acp from "@agentclientprotocol/sdk/unstable";
import { nextOrAbort } from "@rejoin/link";
import {
  type AgentCommand,
  type Clock,
  Listeners,
  type Offer,
  type OptionValues,
  pause,
  type Usage,
} from "@rejoin/protocol";
import type { Environment } from "@rejoin/transcripts";
import * as z from "zod";
import { type AgentEvent, CutShort } from "../agent.ts";
import type { Seam } from "../seam.ts";
import { AgentConnection, AgentError } from "./agent-connection.ts";
import { AgentTurn } from "./agent-turn.ts";
import { withinGrace } from "./grace.ts";
import { presetOf } from "./presets.ts";
import { ProcessTree } from "./process-tree.ts";
import type { Program } from "./programs.ts";
import { SessionOptions } from "./session-options.ts";
import { SessionUpdates } from "./session-updates.ts";
import { ShellCommands } from "./shell-commands.ts";

const { session } = acp.methods.agent;
/** For an agent to end its turn when it is told to. It is real time. */
const STOP_PATIENCE_MS = 5000;
/** An unprompted turn has no reply to end it. Claude Code marks its end, so there the silence is only a last resort. */
export const QUIET_MS = { marked: 120_000, unmarked: 2000 };
/** An agent that has only just been prompted says that it has no turn to steer. */
const STEER_RETRY_MS = 500;
const MAX_COMMANDS = 1000;
const MAX_DESCRIPTION_LENGTH = 200;

const Count = z.int().nonnegative().nullish();
/** Not yet in the stable protocol, though the presets all send it. */
const WithUsage = z.object({
  usage: z.object({ inputTokens: Count, cachedReadTokens: Count, cachedWriteTokens: Count, outputTokens: Count }),
});
const Steerable = z.object({ steering: z.object({ supported: z.literal(true) }) });

/** One turn's events. It returns null if the agent finished, and otherwise why it did not. */
export type AnswerStream = AsyncGenerator<AgentEvent, CutShort | null>;

/** One agent's process. It holds one session, and has one turn at a time. */
export class AgentProcess {
  readonly workspace: string;
  readonly tree: ProcessTree;
  readonly commands: ShellCommands;
  readonly options = new SessionOptions((method, params) => this.#request(method, params));
  readonly offerChanged = this.options.changed;
  /** The agent has begun a turn by itself. What it says waits until `listen` is called. */
  readonly spoke = new Listeners();
  sessionId = "";
  readonly #program: Program;
  readonly #environment: Environment;
  readonly #clock: Clock;
  readonly #connection: AgentConnection;
  /** The ids of tool calls that outlasted their turns, such as a dev server's. */
  readonly #leftOpen = new Set<string>();
  #about: acp.InitializeResponse | undefined;
  #slashCommands: AgentCommand[] = [];
  /**
   * The latest turn, which may be over. It is null until the first prompt, and what the agent says until then is
   * dropped. That is mostly a load's replay of the history, which Rejoin's own rows already hold.
   */
  #turn: AgentTurn | null = null;
  /** Unprompted turns that nobody has taken yet. */
  #unheard: AgentTurn[] = [];
  /** It is shorter until the agent has shown that it marks the ends of its turns. */
  #quietMs = QUIET_MS.unmarked;
  #ended: Promise<void> | null = null;

  constructor(program: Program, workspace: string, environment: Environment, clock: Clock) {
    if (!program.argv) throw new Error(program.detail);
    this.#program = program;
    this.workspace = workspace;
    this.#environment = environment;
    this.#clock = clock;
    this.tree = new ProcessTree(program.argv, workspace, environment.env);
    this.commands = new ShellCommands(this.tree);
    this.#connection = new AgentConnection(this.tree, program, {
      onUpdate: (notification) => this.#hear(notification),
      onPermission: (request) =>
        this.commands.whileAsking(
          request.toolCall.toolCallId,
          this.#turnToSpeakIn()?.askPermission(request) ?? Promise.resolve({ outcome: "cancelled" }),
        ),
      onForm: async (request) => {
        this.commands.moveOn();
        return this.#turnToSpeakIn()?.askByForm(request) ?? { action: "cancel" };
      },
      untilThereIsRoom: () =>
        this.#turn?.isFull && !this.#ended ? nextOrAbort(this.#turn.drained, this.signal) : undefined,
    });
    void this.closed.then(() => this.#turn?.finish());
  }

  /** Resolves once it can no longer be spoken to. */
  get closed(): Promise<void> {
    return this.#connection.closed;
  }

  /** Aborts when `closed` resolves. */
  get signal(): AbortSignal {
    return this.#connection.signal;
  }

  get isUsable(): boolean {
    return !this.#ended && !this.signal.aborted;
  }

  /** Shutting it down between turns would lose something. */
  get hasBackgroundWork(): boolean {
    return this.#unheard.length > 0 || this.commands.isAnyRunning;
  }

  /** What a prompt may hold besides text. */
  get takes(): acp.PromptCapabilities {
    return this.#about?.agentCapabilities?.promptCapabilities ?? {};
  }

  get offer(): Offer {
    return { options: this.options.all, commands: this.#slashCommands, takesImages: this.takes.image === true };
  }

  async initialize(): Promise<void> {
    this.#about = await this.#connection.initialize();
  }

  async begin(): Promise<void> {
    const params: acp.NewSessionRequest = { cwd: this.workspace, mcpServers: [] };
    const reply = await this.#connection.request<acp.NewSessionResponse>(session.new, params);
    this.sessionId = reply.sessionId;
    this.options.open(reply);
  }

  async load(sessionId: string): Promise<void> {
    const { loadSession, sessionCapabilities } = this.#about?.agentCapabilities ?? {};
    // Resuming is quicker, since nothing is replayed.
    const method = sessionCapabilities?.resume ? session.resume : loadSession && session.load;
    if (!method) throw new AgentError("refused", "It has no way to resume one.");
    const reply = await this.#connection.request(method, { sessionId, cwd: this.workspace, mcpServers: [] });
    this.sessionId = sessionId;
    this.options.open(reply);
  }

  /**
   * A session can start in a mode that asks nobody, though the person never chose it. This switches to the mode in
   * their settings, or else to one that asks them.
   */
  async settleMode(chosen: OptionValues): Promise<void> {
    const rule = presetOf(this.#program.id, this.#about?.agentInfo?.name)?.modes;
    const mode = this.options.find("mode");
    if (!rule || !mode || Object.hasOwn(chosen, mode.id) || !rule.unbidden.includes(mode.value)) return;
    const configured = await rule.configured(this.#environment, this.workspace);
    const modeId = mode.choices.find(({ value }) => value === configured)?.value ?? rule.asking;
    await this.options.set(mode.id, modeId).catch(({ message }: Error) => {
      throw new Error(`The prompt was not sent, since the "${modeId}" mode could not be set. ${message}`);
    });
  }

  /** Sends the prompt at once. Its answer begins with whatever the agent has said by itself and nobody has heard. */
  prompt(prompt: acp.ContentBlock[], seam: Seam | null): AnswerStream {
    const earlier = this.#unheard.splice(0);
    const turn = this.#turn && !this.#turn.isOver ? this.#turn : this.#newTurn("prompted");
    turn.awaitReply();
    const reply = this.#request<acp.PromptResponse>(session.prompt, { prompt })
      .catch((error: Error) => error)
      .finally(() => turn.finish());
    return answerOf(turn, earlier, reply, seam);
  }

  /** What it has said, and goes on to say, by itself. */
  async *listen(): AnswerStream {
    const turn = this.#unheard.shift();
    if (!turn) return null;
    yield* turn.events;
    yield* turn.updates.closeUnfinished();
    return this.isUsable ? null : new CutShort("failed", `${this.#program.label} ended unexpectedly.`);
  }

  choose(values: OptionValues): void {
    this.#turn?.include(this.options.follow(values));
  }

  /**
   * Puts a prompt into the running turn, and gives false if the agent cannot take it. If the turn ends first, this
   * gives true and notes nothing, so the prompt stays queued.
   */
  async steer(steerId: string, prompt: acp.ContentBlock[]): Promise<boolean> {
    const turn = this.#turn;
    if (!turn || !Steerable.safeParse(this.#about?._meta).success) return false;
    // Otherwise an agent that has just finished would start a turn with it.
    const params = { prompt, _meta: { steering: { idleBehavior: "promptRequired" } } };
    while (!turn.isOver) {
      // Claude Code would put it off until all its work was done, and Codex until it had its answer.
      if (turn.isAsking) return false;
      const outcome = this.#request<{ outcome?: string } | null>("_session/steering", params).then(
        (reply) => reply?.outcome,
        () => undefined,
      );
      turn.include(outcome.then((said) => (said === "injected" ? [{ type: "note", note: { steerId } }] : [])));
      if ((await outcome) !== "promptRequired") return (await outcome) === "injected";
      await Promise.race([turn.over, pause(this.#clock, STEER_RETRY_MS, this.signal)]);
    }
    return true;
  }

  /** Ends its turn, and the command that it was waiting for. False if it will not stop. */
  async stopTurn(): Promise<boolean> {
    const turn = this.#turn;
    if (!turn || turn.isOver) return true;
    const endCommands = await this.commands.findAwaited();
    this.#cancel(turn);
    if (turn.isUnprompted) await withinGrace(turn.over).then(() => turn.finish());
    else await withinGrace(turn.over, STOP_PATIENCE_MS);
    await endCommands();
    return turn.isOver;
  }

  /** Cancels its turn, if it is in one, and then ends it with all that it started. */
  end(): Promise<void> {
    const turn = this.#turn;
    const windDown = async (): Promise<void> => {
      if (turn && !turn.isOver) this.#cancel(turn);
      await turn?.over;
    };
    this.#ended ??= this.tree.end(windDown).finally(() => this.#connection.close());
    turn?.drained.emit();
    return this.#ended;
  }

  #cancel(turn: AgentTurn): void {
    this.#connection.cancel(this.sessionId);
    turn.withdrawQuestions();
  }

  #hear({ sessionId, update }: acp.SessionNotification): void {
    // Its commands can come before the reply that names the session.
    if (this.sessionId && sessionId !== this.sessionId) return;
    if (update.sessionUpdate === "available_commands_update") {
      this.#slashCommands = update.availableCommands.slice(0, MAX_COMMANDS).map(toCommand);
      this.offerChanged.emit();
    }
    const options = this.options.hear(update);
    if (!this.#turn) return;
    const turn = isFirstWord(update) ? this.#turnToSpeakIn() : this.#turn;
    this.commands.hear(update);
    const isEndMark = update._meta?.["_claude/origin"] !== undefined;
    if (isEndMark) this.#quietMs = QUIET_MS.marked;
    if (!turn || turn.isOver) return;
    turn.hear(update);
    if (options) turn.emit([{ type: "note", note: { options } }]);
    if (isEndMark && turn.isUnprompted) turn.finish();
    else turn.endWhenQuiet(this.#clock, this.#quietMs);
  }

  /** The turn under way, or else a new one of the agent's own. */
  #turnToSpeakIn(): AgentTurn | undefined {
    if (!this.#turn || !this.isUsable) return undefined;
    if (!this.#turn.isOver) return this.#turn;
    const turn = this.#newTurn("unprompted");
    this.#unheard.push(turn);
    turn.endWhenQuiet(this.#clock, this.#quietMs);
    this.spoke.emit();
    return turn;
  }

  #newTurn(kind: "prompted" | "unprompted"): AgentTurn {
    const model = this.options.find("model")?.value;
    this.commands.moveOn();
    this.#turn = new AgentTurn(kind, this.#program.label, new SessionUpdates(this.workspace, this.#leftOpen));
    if (model) this.#turn.emit([{ type: "note", note: { model } }]);
    return this.#turn;
  }

  #request<Reply = unknown>(method: string, params: object): Promise<Reply> {
    return this.#connection.request(method, { sessionId: this.sessionId, ...params });
  }
}

async function* answerOf(
  turn: AgentTurn,
  earlier: AgentTurn[],
  reply: Promise<acp.PromptResponse | Error>,
  seam: Seam | null,
): AnswerStream {
  for (const { events } of earlier.filter((other) => other !== turn)) yield* events;
  for await (const event of turn.events) yield* seam?.mend(event) ?? [event];
  yield* seam?.flush() ?? [];
  const response = await reply;
  if (response instanceof Error) {
    if (turn.ending.isEchoed(response)) yield { type: "retract" };
    throw response;
  }
  yield* turn.updates.closeUnfinished();
  const usage = usageOf(response);
  if (usage) yield { type: "usage", usage };
  return turn.ending.judge(response.stopReason);
}

function isFirstWord(update: acp.SessionUpdate): boolean {
  if (update.sessionUpdate !== "agent_message_chunk" && update.sessionUpdate !== "agent_thought_chunk")
    return update.sessionUpdate === "tool_call";
  return update.content.type !== "text" || update.content.text !== "";
}

function toCommand({ name, description, input }: acp.AvailableCommand): AgentCommand {
  return { name, description: description.slice(0, MAX_DESCRIPTION_LENGTH), hint: input?.hint };
}

function usageOf(response: acp.PromptResponse): Usage | undefined {
  const usage = WithUsage.safeParse(response).data?.usage;
  if (!usage) return undefined;
  const inputTokens = (usage.inputTokens ?? 0) + (usage.cachedReadTokens ?? 0) + (usage.cachedWriteTokens ?? 0);
  return { inputTokens, outputTokens: usage.outputTokens ?? 0, cachedTokens: usage.cachedReadTokens || undefined };
}
