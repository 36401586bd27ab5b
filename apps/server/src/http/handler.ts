import type { HttpBindings } from "@hono/node-server";
import { RejoinError, type RouteInput, type RouteName, type RouteReply } from "@rejoin/protocol";
import type { Context } from "hono";
import type { Caller } from "../identity.ts";
import type { Services } from "../services.ts";

export interface HttpEnv {
  Bindings: HttpBindings;
}

export interface Call extends Services, Caller {
  http: Context<HttpEnv>;
}

type Handler<Name extends RouteName> = (input: RouteInput<Name>, call: Call) => Promise<RouteReply<Name>>;

/** Signing in is apart: it is the one route that has no caller yet. */
export type Handlers = { [Name in Exclude<RouteName, "signIn">]: Handler<Name> };

export function assertOwner({ isOwner }: Pick<Call, "isOwner">): void {
  if (!isOwner) throw new RejoinError("forbidden", "Only the server's owner may do that.");
}
