import type { Uplink } from "../uplink.ts";

/** Tells the person at a paired machine when it connects and disconnects, and once why it cannot connect. */
export function announceLink(uplink: Uplink, url: string): void {
  uplink.linked.add(() => console.log(`Connected to ${url} as ${uplink.orders?.name}.`));
  const stopWatching = uplink.connection.refused.add(() => {
    console.log(
      "Not connected yet, and trying again. A proxy on the way must pass websockets and their Authorization header.",
    );
    stopWatching();
  });
  uplink.linked.add(stopWatching);
  const stopHearing = uplink.connection.frames.add((frame) => {
    if (frame.type !== "refused") return;
    console.log(frame.reason);
    stopHearing();
  });
  uplink.lost.add(() => console.log("Not connected. What is running here goes on."));
}
