import { setTimeout as sleep } from "node:timers/promises";
import type { Message, Turn } from "@rejoin/protocol";
import type { MockAgent, MockModel, TestServer } from "@rejoin/testing";
import { type Dice, Fault, type Run } from "./run.ts";

const TOKEN_MS = 40;
/** So that most answers outlast a kill, and many end while their server is away. */
const MAX_TOKENS = 400;
const POLL_MS = 100;

/** The far end of one answer, which the soak plays. */
interface Voice {
  say(text: string): void;
  /** Gives the option that was chosen. A model cannot ask. */
  ask?(): Promise<string | undefined>;
  finish(): void;
}

/** Resolves once the agent has been given that prompt. */
export type Listen = (prompt: string) => Promise<Voice>;

export function listenAsAgent({ prompts }: MockAgent): Listen {
  return async (text) => {
    const prompt = await prompts.take((one) => one.text.endsWith(text));
    const ask = async (): Promise<string | undefined> => {
      const outcome = await prompt.ask({ toolCallId: text, title: "Go on counting" });
      return outcome.outcome === "selected" ? outcome.optionId : undefined;
    };
    return { ...prompt, ask };
  };
}

export function listenAsModel({ calls }: MockModel): Listen {
  return (text) => calls.take(({ body }) => body.messages.at(-1)?.content === text);
}

/** Prompts an agent on a real host again and again, and has it count, so that a token which is lost or repeated shows. */
export class Counter {
  readonly conversationId: string;
  /** What the agent has said, by turn. */
  readonly said = new Map<string, string>();
  isAnswering = false;
  /** It has been told to stop, and its last turn has completed. */
  isDone = false;
  readonly #run: Run;
  readonly #dice: Dice;
  readonly #listen: Listen;
  readonly #path: string;
  #isStopping = false;

  constructor(run: Run, dice: Dice, conversationId: string, listen: Listen) {
    this.conversationId = conversationId;
    this.#run = run;
    this.#dice = dice;
    this.#listen = listen;
    this.#path = `/conversations/${conversationId}`;
  }

  async start(): Promise<void> {
    try {
      for (let n = 1; !this.#isStopping; n++) await this.#takeTurn(`${this.conversationId}-${n}`);
      this.isDone = true;
    } catch (error) {
      if (!this.#run.hasEnded) this.#run.faults.push(`In ${this.conversationId}: ${(error as Error).message}`);
    }
  }

  stop(): void {
    this.#isStopping = true;
  }

  async #takeTurn(id: string): Promise<void> {
    const text = `Count, for ${id}.`;
    const { turnId } = await this.#request<{ turnId: string }>("POST", "/prompts", { id, text });
    await Promise.all([this.#listen(text).then((voice) => this.#count(turnId, voice)), this.#untilCompleted(turnId)]);
    this.#run.counts.turns++;
  }

  async #count(turnId: string, voice: Voice): Promise<void> {
    const tokens = 1 + this.#dice(MAX_TOKENS);
    const asksAt = 1 + this.#dice(tokens);
    this.isAnswering = true;
    for (let n = 1; n <= tokens && !this.#run.hasEnded; n++) {
      if (n === asksAt && voice.ask) await this.#askAndAnswer(voice.ask());
      voice.say(`${n},`);
      this.said.set(turnId, `${this.said.get(turnId) ?? ""}${n},`);
      this.#run.counts.tokens++;
      await sleep(TOKEN_MS);
    }
    this.isAnswering = false;
    voice.finish();
  }

  async #askAndAnswer(heard: Promise<string | undefined>): Promise<void> {
    // It fails if the soak ends first.
    heard.catch(() => {});
    let waiting: Message | undefined;
    while (!waiting) {
      await sleep(POLL_MS);
      const { messages } = await this.#request<{ messages: Message[] }>("GET", "/messages?limit=3");
      waiting = messages.find(({ kind, status }) => kind === "permission" && status === "streaming");
    }
    const optionId = this.#dice(2) ? "yes" : "no";
    await this.#request("POST", `/permissions/${waiting.id}`, { optionId });
    if ((await heard) !== optionId) throw new Error(`The answer was ${optionId}, and the agent heard ${await heard}.`);
    this.#run.counts.permissions++;
  }

  async #untilCompleted(turnId: string): Promise<void> {
    for (;;) {
      await sleep(this.isAnswering ? 10 * POLL_MS : POLL_MS);
      const { turns } = await this.#request<{ turns: Turn[] }>("GET", "/turns?limit=1");
      const { status, error } = turns.find(({ id }) => id === turnId) ?? { status: "lost" };
      if (status === "completed") return;
      if (status !== "queued" && status !== "running")
        throw new Error(`The turn ${turnId} is ${status}. ${error ?? ""}`);
    }
  }

  /** Through any gateway, until one answers. */
  async #request<Body>(method: string, path: string, sent?: object): Promise<Body> {
    let answer: Body | undefined;
    const attempt = async (gateway: TestServer): Promise<void> => {
      const { body } = await gateway.request(method, this.#path + path, sent);
      if (body.error) throw new (body.error.retryable ? Error : Fault)(`${method} ${path}: ${body.error.message}`);
      answer = body;
    };
    await this.#run.persist(this.#dice, () => answer !== undefined, attempt);
    if (!answer) throw new Error(`${method} ${path} was given up.`);
    return answer;
  }
}
