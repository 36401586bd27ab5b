import {
  applyPatch,
  type Cancel,
  digestOf,
  type Followed,
  type JsonObject,
  newId,
  type RouteName,
  type RouteReply,
  routes,
  toFollowed,
  toReply,
} from "@rejoin/protocol";
import type { Connection } from "./connection.ts";

export interface FollowOptions<Name extends RouteName> {
  route: Name;
  input: object;
  /** How many conversations to list. */
  rows?: number;
  /** A reply that the caller has, however old. */
  held: RouteReply<Name> | undefined;
  /** Called once for each socket, and then at each change. */
  onReply(reply: RouteReply<Name>, hasChanged: boolean): void;
  /** The server cannot answer just now. `onReply` is called again once it can. */
  onFailure(): void;
}

/** Keeps a route's reply current, on this socket and the next, for the cost of what changes. */
export function follow<Name extends RouteName>(connection: Connection, options: FollowOptions<Name>): Cancel {
  const { route, rows, onReply, onFailure } = options;
  const id = newId(6);
  let held: Followed | undefined = options.held && toFollowed(route, options.held);
  const ask = (): void => {
    const digests = held ? [held.fields, ...held.rows].map(digestOf).join(" ") : "";
    connection.send({ type: "follow", id, route, input: options.input as JsonObject, rows, held: digests });
  };
  const stops = [
    connection.opened.add(ask),
    connection.frames.add((frame) => {
      if (frame.type === "error" && frame.id === id) onFailure();
      if (frame.type !== "followed" || frame.id !== id) return;
      const patched = toReply(route, applyPatch(held ?? { fields: {}, rows: [] }, frame));
      const reply = routes[route].reply.safeParse(patched).data as RouteReply<Name> | undefined;
      held = toFollowed(route, reply ?? patched);
      if (reply) onReply(reply, Boolean(frame.fields ?? frame.rows));
      else onFailure();
    }),
  ];
  ask();
  return () => {
    for (const stop of stops) stop();
    connection.send({ type: "unfollow", id });
  };
}
