import { createServer, type ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { createResumableStreamContext } from "resumable-stream";
import { WebSocketServer } from "ws";

// It finds Redis by REDIS_URL. A server that is not serverless needs no `waitUntil`.
const context = createResumableStreamContext({ waitUntil: null });
/** What stands in for each conversation's model. */
const sources = new Map<string, ReadableStreamDefaultController<string>>();
const created = new Map<string, Promise<unknown>>();

/** The first reader has the stream itself, as the request that starts an answer does. Later ones follow through Redis. */
async function open(id: string, resumeAt: number): Promise<ReadableStream<string> | null | undefined> {
  if (created.has(id)) {
    await created.get(id);
    return context.resumeExistingStream(id, resumeAt);
  }
  const stream = context.createNewResumableStream(
    id,
    () => new ReadableStream({ start: (source) => void sources.set(id, source) }),
  );
  created.set(id, stream);
  return stream;
}

async function respond(stream: ReadableStream<string>, response: ServerResponse): Promise<void> {
  const reader = stream.getReader();
  response.on("close", () => void reader.cancel());
  response.writeHead(200, { "Content-Type": "text/event-stream" }).flushHeaders();
  for (let next = await reader.read(); !next.done; next = await reader.read()) response.write(next.value);
  response.end();
}

const http = createServer(async (request, response) => {
  const { pathname, searchParams } = new URL(request.url ?? "", "http://localhost");
  const stream = await open(pathname.slice(1), Number(searchParams.get("resumeAt")));
  if (stream) await respond(stream, response);
  else response.writeHead(422).end();
});

new WebSocketServer({ server: http }).on("connection", (socket) =>
  socket.on("message", async (data) => {
    const [id, text] = JSON.parse(String(data));
    if (id) return sources.get(id)?.enqueue(`data: ${text}\n\n`);
    // A flush. The library takes a token only once it has published the last, so it can be behind.
    while ([...sources.values()].some(({ desiredSize }) => desiredSize !== 1)) await sleep(1);
    socket.send("flushed");
  }),
);

http.listen(Number(process.argv[2]), "127.0.0.1", () => console.log("Listening"));
