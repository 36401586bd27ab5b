import { createServer, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { Inbox } from "./inbox.ts";
import { listenOnLoopback } from "./scratch.ts";

interface ChatRequest {
  model: string;
  messages: { role: string; content: string }[];
}

/** One request to the model, which the test answers piece by piece. */
export class ModelCall {
  readonly body: ChatRequest;
  readonly authorization: string | undefined;
  /** Resolves when the connection ends, whichever side ends it. */
  readonly closed: Promise<void>;
  readonly #response: ServerResponse;

  constructor(body: ChatRequest, authorization: string | undefined, response: ServerResponse) {
    this.body = body;
    this.authorization = authorization;
    this.#response = response;
    this.closed = new Promise((resolve) => response.on("close", resolve));
  }

  say(content: string): this {
    return this.#chunk({ choices: [{ index: 0, delta: { content } }] });
  }

  think(thought: string): this {
    return this.#chunk({ choices: [{ index: 0, delta: { reasoning_content: thought } }] });
  }

  callTool(name: string, input: object): void {
    const call = {
      index: 0,
      id: `call-${name}`,
      type: "function",
      function: { name, arguments: JSON.stringify(input) },
    };
    this.#chunk({ choices: [{ index: 0, delta: { tool_calls: [call] } }] }).finish("tool_calls");
  }

  /** A comment, which a provider sends to keep the connection open while its model thinks. */
  keepAlive(): this {
    return this.#write(": processing");
  }

  finish(reason = "stop", inputTokens = 11): void {
    this.#chunk({ choices: [{ index: 0, delta: {}, finish_reason: reason }] });
    this.#chunk({ choices: [], usage: { prompt_tokens: inputTokens, completion_tokens: 7 } });
    this.#response.end("data: [DONE]\n\n");
  }

  refuse(status: number, message: string, headers: Record<string, string> = {}): void {
    this.#response.setHeaders(new Headers(headers));
    this.reply(status, "application/json", JSON.stringify({ error: { message } }));
  }

  reply(status: number, contentType: string, body: string): void {
    this.#response.writeHead(status, { "Content-Type": contentType }).end(body);
  }

  /** Breaks the connection. */
  cut(): void {
    this.#response.destroy();
  }

  /** Ends the response properly, though the answer is unfinished, as a proxy that times out does. */
  hangUp(): void {
    this.#response.end();
  }

  #chunk(chunk: object): this {
    return this.#write(`data: ${JSON.stringify(chunk)}`);
  }

  #write(event: string): this {
    if (!this.#response.headersSent) this.#response.writeHead(200, { "Content-Type": "text/event-stream" });
    this.#response.write(`${event}\n\n`);
    return this;
  }
}

/** An OpenAI-compatible endpoint on loopback. */
export class MockModel {
  readonly calls = new Inbox<ModelCall>();
  /** The `Authorization` header of each request for the list of models. */
  readonly listings: (string | undefined)[] = [];
  /** What it lists, as names or whole entries, or else how it answers. */
  models: (string | object)[] | ((response: ServerResponse) => void) = (response) => response.writeHead(404).end();
  url = "";
  readonly #http = createServer(async (request, response) => {
    if (request.url === "/v1/models") this.#list(request.headers.authorization, response);
    else if (request.url !== "/v1/chat/completions") response.writeHead(404).end();
    else this.calls.push(new ModelCall((await json(request)) as ChatRequest, request.headers.authorization, response));
  });

  static async start(): Promise<MockModel> {
    const model = new MockModel();
    model.url = `http://127.0.0.1:${await listenOnLoopback(model.#http)}/v1`;
    return model;
  }

  /** For a server that is to use it. */
  get env(): NodeJS.ProcessEnv {
    return { REJOIN_MODEL_URL: this.url, REJOIN_MODEL: "mock-model" };
  }

  close(): void {
    this.#http.close().closeAllConnections();
  }

  #list(authorization: string | undefined, response: ServerResponse): void {
    this.listings.push(authorization);
    if (typeof this.models === "function") this.models(response);
    else response.end(JSON.stringify({ data: this.models.map((id) => (typeof id === "string" ? { id } : id)) }));
  }
}
