// Takes the checkpoints that its host asks for, in a process of its own. It imports no library, so that it starts quickly.
import { NoCheckpoint } from "./limits.ts";
import { Shadow } from "./shadow.ts";
import { takeCheckpoint } from "./take.ts";
import type { TakeReply, TakeRequest } from "./taker.ts";

const unwanted = new AbortController();
// Its host has finished with it, has given up, or has died.
process.on("disconnect", () => unwanted.abort());

process.on("message", async ({ shadowsFolder, folder, options }: TakeRequest) => {
  if (!process.connected) return;
  const shadow = new Shadow(shadowsFolder, folder, options.environment.env.PATH);
  const reply: TakeReply = await takeCheckpoint(shadow, options, unwanted.signal).then(
    (checkpoint) => ({ checkpoint }),
    (error: Error) => ({ message: error.message, isForeseen: error instanceof NoCheckpoint }),
  );
  if (process.connected) process.send?.(reply);
});
