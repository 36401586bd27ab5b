import { createServer } from "node:http";
import { Server } from "socket.io";

const http = createServer();
const io = new Server(http, { transports: ["websocket"], connectionStateRecovery: {} });

// Its guide to performance suggests this, to save memory.
io.engine.on("connection", (rawSocket) => {
  rawSocket.request = null;
});

io.on("connection", (socket) => {
  const { conversationId } = socket.handshake.auth;
  if (conversationId) {
    if (!socket.recovered) void socket.join(conversationId);
    return;
  }
  socket.on("token", (room: string, text: string) => io.to(room).emit("token", text));
  socket.on("flush", (acknowledge: () => void) => acknowledge());
});

http.listen(Number(process.argv[2]), "127.0.0.1", () => console.log("Listening"));
