import type { Arguments } from "./calls.ts";
import type { ServerCall, ServerCalls, ServerReply } from "./server-calls.ts";

/** The server, as the parts of a host see it. */
export interface ServerLink {
  /** Fails, as retryable, while the server is out of reach. */
  call<Name extends ServerCall>(name: Name, input: Arguments<ServerCalls, Name>): Promise<ServerReply<Name>>;
  /** Tries again after each failure that may pass, however long the server is away, until the signal aborts. */
  persevere<Result>(attempt: () => Promise<Result>, signal: AbortSignal): Promise<Result>;
}

/** Makes one call, and waits for a server that is away. */
export function callPatiently<Name extends ServerCall>(
  server: ServerLink,
  name: Name,
  input: Arguments<ServerCalls, Name>,
  signal: AbortSignal,
): Promise<ServerReply<Name>> {
  return server.persevere(() => server.call(name, input), signal);
}
