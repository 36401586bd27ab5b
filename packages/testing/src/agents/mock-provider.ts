import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { Inbox } from "../inbox.ts";
import { listenOnLoopback } from "../scratch.ts";
import { type Action, anthropic, type Dialect, gemini, openAiResponses, type Send } from "./model-dialects.ts";

const DIALECTS: [path: RegExp, create: (send: Send) => Dialect, shellTool: RegExp][] = [
  [/^\/v1\/responses/, openAiResponses, /"name":"exec_command"/],
  [/:streamGenerateContent/, gemini, /"name":"run_shell_command"/],
  [/^\/v1\/messages(\?|$)/, anthropic, /"name":"[Bb]ash"/],
];

/** One request from a coding agent, which the test answers piece by piece. */
export interface ProviderCall {
  /** The request's JSON, as text. */
  body: string;
  /** Resolves when the connection ends, whichever side ends it. */
  closed: Promise<void>;
  say(text: string): ProviderCall;
  /** With an action, the answer ends by asking for it. */
  finish(action?: Action): void;
  /** Answers with an error, in place of a stream. */
  refuse(status: number, message: string, more?: { error?: object; headers?: Record<string, string> }): void;
  /** Ends the stream in the middle of the answer. */
  hangUp(): void;
}

/** Stands on loopback for the providers of Codex, Gemini CLI and Claude Code. opencode shares the last. */
export class MockProvider {
  readonly calls = new Inbox<ProviderCall>();
  url = "";
  /** While this is set, calls go to it and not to the inbox. */
  answerAll: ((call: ProviderCall) => void) | null = null;
  readonly #http = createServer((request, response) => void this.#answer(request, response).catch(() => {}));

  static async start(): Promise<MockProvider> {
    const provider = new MockProvider();
    provider.url = `http://127.0.0.1:${await listenOnLoopback(provider.#http)}`;
    return provider;
  }

  close(): void {
    this.#http.close().closeAllConnections();
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await text(request);
    const [, create, shellTool] = DIALECTS.find(([path]) => path.test(request.url ?? "")) ?? [];
    if (!create) return void response.writeHead(404).end();

    let dialect: Dialect | undefined;
    const stream = (): Dialect => {
      if (dialect) return dialect;
      response.writeHead(200, { "Content-Type": "text/event-stream" });
      dialect = create((event) => {
        response.write(`${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
      });
      return dialect;
    };
    const call: ProviderCall = {
      body,
      closed: new Promise((resolve) => response.on("close", resolve)),
      say(piece) {
        stream().say(piece);
        return call;
      },
      finish(action) {
        stream().finish(action);
        response.end();
      },
      refuse(status, message, { error, headers } = {}) {
        response.writeHead(status, { "Content-Type": "application/json", ...headers });
        response.end(JSON.stringify({ error: { message, ...error } }));
      },
      hangUp: () => void response.end(),
    };
    // Agents make requests of their own too, such as for a title. Those offer the model no shell.
    if (!shellTool?.test(body)) call.say("Aside").finish();
    else if (this.answerAll) this.answerAll(call);
    else this.calls.push(call);
  }
}
