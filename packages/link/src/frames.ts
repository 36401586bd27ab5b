// A new server must drive an old host, so these only grow: a new field is optional, and an unknown frame is passed over.
import { CodingAgent, FormValues, Id, OptionValues, Root } from "@rejoin/protocol";
import * as z from "zod";
import { CallFrame, ReplyFrame } from "./calls.ts";

export const HOST_SOCKET_PATH = "/ws/host";

/** What a server keeps of a host, so that it has something to show while that is away. */
export const HostFacts = z.object({
  /** Differs between two builds of Rejoin. */
  build: z.string().max(100),
  /** Differs between two sets of the variables that a host was started with. */
  variables: z.string().max(100),
  /** Differs between two processes, which may have copies of one key. */
  instance: z.string().max(100),
  home: z.string().max(4096),
  /** Where its agents keep their transcripts. An agent's first is where it looks first. */
  roots: z.array(Root).max(100),
  agents: z.array(CodingAgent).max(100),
  /** Why it can run no pane. */
  panesUnavailable: z.string().max(4096).nullable(),
});
export type HostFacts = z.infer<typeof HostFacts>;

export const TurnKey = z.object({ conversationId: Id, turnId: Id });
export type TurnKey = z.infer<typeof TurnKey>;

export const Answer = z.object({ optionId: z.string(), values: FormValues.optional() });
export type Answer = z.infer<typeof Answer>;

export const OrderedTurn = TurnKey.extend({
  /** A host has begun it. If this process does not know of the turn, an earlier process began it and died. */
  isBegun: z.boolean(),
  /** A person has stopped it. What its agent said until then is still wanted. */
  isStopped: z.boolean(),
  /** The person's answer to each of its permission requests, by the request's message id. */
  answers: z.record(z.string(), Answer),
  options: OptionValues,
  /** The queued turns whose prompts are to be given to its agent now, oldest first. */
  steerIds: z.array(Id),
});
export type OrderedTurn = z.infer<typeof OrderedTurn>;

/** All that a host should be doing, as the rows now say. Each replaces the last, so a host that was away misses nothing. */
export const Orders = z.object({
  /** The host's name, under which its transcripts are recorded. */
  name: z.string(),
  turns: z.array(OrderedTurn),
  openPaneIds: z.array(Id),
  follow: z.array(Root),
});
export type Orders = z.infer<typeof Orders>;

/** A view is one socket's look at a pane. These carry that socket's own frames. */
const ViewText = z.object({ type: z.literal("view.text"), id: z.string(), text: z.string() });
const ViewClose = z.object({ type: z.literal("view.close"), id: z.string(), isFinal: z.boolean().optional() });
const Heartbeat = z.object({ type: z.literal("heartbeat") });

export const FrameToHost = z.discriminatedUnion("type", [
  z.object({ type: z.literal("orders"), orders: Orders }),
  /** Why it is not let in now. It may try again. */
  z.object({ type: z.literal("refused"), reason: z.string() }),
  z.object({ type: z.literal("view.open"), id: z.string(), paneId: Id }),
  ViewText,
  ViewClose,
  CallFrame,
  ReplyFrame,
  Heartbeat,
]);
export type FrameToHost = z.infer<typeof FrameToHost>;

export const FrameFromHost = z.discriminatedUnion("type", [
  z.object({ type: z.literal("hello"), facts: HostFacts }),
  /** What its agents are doing, or which it has, may be different now. */
  z.object({ type: z.literal("agents.changed") }),
  z.object({ type: z.literal("ping") }),
  ViewText,
  ViewClose,
  CallFrame,
  ReplyFrame,
  Heartbeat,
]);
export type FrameFromHost = z.infer<typeof FrameFromHost>;
