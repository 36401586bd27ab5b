import { DurableStreamTestServer, FileBackedStreamStore } from "@durable-streams/server";

const server = new DurableStreamTestServer({ host: "127.0.0.1", port: Number(process.argv[2]) });
// As its `dataDir` option does, except that this keeps only 100 files open, which is too few for these workloads.
Object.assign(server, { store: new FileBackedStreamStore({ dataDir: "streams", maxFileHandles: 5000 }) });
await server.start();
console.log("Listening");
