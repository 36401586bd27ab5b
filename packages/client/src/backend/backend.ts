import { type RouteArguments, type RouteReply, systemClock } from "@rejoin/protocol";
import { Api, type ApiOptions } from "../api.ts";
import type { Platform } from "../platform.ts";
import { type TurnOptions, TurnWriter } from "./turn-writer.ts";

export interface BackendOptions extends ApiOptions {
  platform?: Pick<Platform, "clock" | "random">;
}

/** An app's server's link to Rejoin. It uses only `fetch`. */
export class RejoinBackend {
  readonly api: Api;
  readonly #platform: Pick<Platform, "clock" | "random">;

  constructor(options: BackendOptions) {
    this.api = new Api(options);
    this.#platform = options.platform ?? { clock: systemClock, random: Math.random };
  }

  /** For a page's `getToken`, once the app has checked that the conversation is its user's. It is created if it is new. */
  async createToken(
    conversationId: string,
    options: Omit<RouteArguments<"createConversationToken">, "conversationId"> = {},
  ): Promise<RouteReply<"createConversationToken">> {
    const mint = (): Promise<RouteReply<"createConversationToken">> =>
      this.api.call("createConversationToken", { ...options, conversationId });
    return mint().catch(async (error) => {
      if (error.code !== "not_found") throw error;
      await this.api.call("createConversation", { id: conversationId });
      return mint();
    });
  }

  /** It must be ended. */
  startTurn(conversationId: string, options?: TurnOptions): TurnWriter {
    return new TurnWriter(this.api, this.#platform, conversationId, options);
  }
}
