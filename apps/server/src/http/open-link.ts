import type { Caller } from "../identity.ts";
import type { Call } from "./handler.ts";

/** Gives its id. It counts as one of its caller's sockets. */
export function openLink({ links, gateway, socketLimit, ...call }: Omit<Call, "http">): string {
  const { userId, credentialId, scope, name, isOwner } = call;
  const caller: Caller = { userId, credentialId, scope, name, isOwner };
  const giveBack = socketLimit.take(caller);
  return links.open(caller, (peer) => {
    const session = gateway.accept(peer, caller);
    return {
      receive: (text) => session.receive(text),
      end() {
        giveBack();
        session.end();
      },
    };
  });
}
