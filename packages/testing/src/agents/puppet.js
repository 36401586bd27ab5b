// Stands where an agent's program would, and hands its input and output to the test that listens on a port.
import { connect } from "node:net";

const socket = connect(Number(process.argv[2]), "127.0.0.1").setNoDelay();
socket.write(`${JSON.stringify({ pid: process.pid, cwd: process.cwd(), env: process.env })}\n`);
// Like some real agents, it carries on when its input ends.
process.stdin.pipe(socket, { end: false });
socket.pipe(process.stdout);
socket.on("close", () => process.stderr.write("The puppet's strings were cut.\n", () => process.exit(3)));
socket.on("error", () => {});
