// The panel's end of its port. Only types come from the protocol package, so that panels stay small.
import type { FromPanel, Handshake, PanelCall, ToPanel } from "@rejoin/protocol";

const HELLO: Handshake = "rejoin:hello";
const WELCOME: Handshake = "rejoin:welcome";

const listeners = new Set<(message: ToPanel) => void>();
const calls = new Map<number, { resolve(value: unknown): void; reject(error: Error): void }>();
let lastCallId = 0;

const port = new Promise<MessagePort>((resolve) => {
  window.addEventListener("message", ({ source, data, ports: [offered] }) => {
    // Another panel can post to this window too.
    if (source !== window.parent || data !== WELCOME || !offered) return;
    offered.onmessage = (event) => receive(event.data);
    resolve(offered);
  });
  window.parent.postMessage(HELLO, "*");
});

function receive(message: ToPanel): void {
  if (message.type !== "result") {
    for (const listener of listeners) listener(message);
    return;
  }
  const waiting = calls.get(message.id);
  calls.delete(message.id);
  if (message.error) waiting?.reject(Object.assign(new Error(message.error.message), message.error));
  else waiting?.resolve(message.value);
}

export function listen(listener: (message: ToPanel) => void): void {
  listeners.add(listener);
}

export async function send(message: FromPanel): Promise<void> {
  (await port).postMessage(message);
}

export function call<Result = void>(request: PanelCall): Promise<Result> {
  return new Promise((resolve, reject) => {
    const id = ++lastCallId;
    calls.set(id, { resolve, reject });
    send({ type: "call", id, call: request }).catch(reject);
  });
}
