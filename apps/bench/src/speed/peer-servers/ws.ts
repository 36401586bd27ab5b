import { type WebSocket, WebSocketServer } from "ws";

const readers = new Map<string, Set<WebSocket>>();
const server = new WebSocketServer({ host: "127.0.0.1", port: Number(process.argv[2]) });

server.on("listening", () => console.log("Listening"));
server.on("connection", (socket, request) => {
  const followed = request.url?.slice(1);
  if (followed) {
    readers.set(followed, (readers.get(followed) ?? new Set()).add(socket));
    socket.on("close", () => readers.get(followed)?.delete(socket));
    return;
  }
  socket.on("message", (data) => {
    const [conversationId, text] = JSON.parse(String(data));
    for (const reader of readers.get(conversationId) ?? []) reader.send(text);
  });
});
