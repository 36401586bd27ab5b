import type { RejoinClient } from "@rejoin/client";
import type { Wiretap } from "../checks/wiretap.ts";

/** Who is looking at which conversation, and through what. */
export interface Reader {
  client: RejoinClient;
  wiretap: Wiretap;
  device: string;
  userId: string;
  conversationId: string;
}
