// A process that restores a folder and is killed at its nth operation on a file. If it survives, it prints how many it made.
import { createHook } from "node:async_hooks";
import { systemClock } from "@rejoin/protocol";
import { Checkpoints } from "../src/checkpoints/checkpoints.ts";

const { request, killAt, ...options } = JSON.parse(process.argv[2]);
const checkpoints = new Checkpoints({ ...options, clock: systemClock, onError: console.error });
let operations = 0;
const init = (_, type) => type === "FSREQPROMISE" && ++operations === killAt && process.kill(process.pid, "SIGKILL");
createHook({ init }).enable();
await checkpoints.handlers.restoreFiles(request);
console.log(operations);
await checkpoints.close();
