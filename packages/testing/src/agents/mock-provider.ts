import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { Inbox } from "../inbox.ts";
import { listenOnLoopback } from "../scratch.ts";
import { type Action, anthropic, type Dialect, gemini, openAiResponses, type Send } from "./model-dialects.ts";

const DIALECTS: [path: RegExp, create: (send: Send) => Dialect, shellTool: string][] = [
  [/^\/v1\/responses/, openAiResponses, '"exec_command"'],
  [/:streamGenerateContent/, gemini, '"run_shell_command"'],
  [/^\/v1\/messages(\?|$)/, anthropic, '"Bash"'],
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
}

/** Stands on loopback for the providers of Codex, Gemini CLI and Claude Code. */
export class MockProvider {
  readonly calls = new Inbox<ProviderCall>();
  url = "";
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
    const [, create, shellTool = ""] = DIALECTS.find(([path]) => path.test(request.url ?? "")) ?? [];
    if (!create) return void response.writeHead(404).end();

    response.writeHead(200, { "Content-Type": "text/event-stream" });
    const dialect = create((event) => {
      response.write(`${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    });
    const call: ProviderCall = {
      body,
      closed: new Promise((resolve) => response.on("close", resolve)),
      say(piece) {
        dialect.say(piece);
        return call;
      },
      finish(action) {
        dialect.finish(action);
        response.end();
      },
    };
    // Agents make requests of their own too, such as for a title. Those offer the model no shell.
    if (body.includes(`"name":${shellTool}`)) this.calls.push(call);
    else call.say("Aside").finish();
  }
}
