import {
  type Conversation,
  EndUser,
  type Message,
  RejoinError,
  type RouteArguments,
  type RouteReply,
  systemClock,
  validate,
} from "@rejoin/protocol";
import { Api, type ApiOptions } from "../api.ts";
import type { Platform } from "../platform.ts";
import { type History, type ImportResult, importHistory } from "./import-history.ts";
import { readAllMessages } from "./read-all-messages.ts";
import { type TurnOptions, TurnWriter } from "./turn-writer.ts";

export interface BackendOptions extends ApiOptions {
  platform?: Pick<Platform, "clock" | "random">;
}

export interface ForEndUser {
  /** The app's own id for the user who is asking. A new conversation becomes theirs, and any other must be theirs. */
  endUser?: string;
}

/** An app's server's link to Rejoin. It uses only `fetch`. */
export class RejoinBackend {
  readonly api: Api;
  readonly #platform: Pick<Platform, "clock" | "random">;

  constructor(options: BackendOptions) {
    this.api = new Api(options);
    this.#platform = options.platform ?? { clock: systemClock, random: Math.random };
  }

  /** Reads a conversation, and creates it if it is new. It is `forbidden` if it is not the given end user's. */
  async openConversation(conversationId: string, options: ForEndUser = {}): Promise<Conversation> {
    // An app that has lost track of who is signed in must not skip the check.
    const endUser = "endUser" in options ? validate(EndUser, options.endUser, "endUser") : undefined;
    const { conversation } = await this.api.call("getConversation", { conversationId }).catch((error) => {
      if (error.code !== "not_found") throw error;
      return this.api.call("createConversation", { id: conversationId, endUser });
    });
    if ((conversation.endUser ?? undefined) === endUser) return conversation;
    throw new RejoinError(
      "forbidden",
      endUser ? "That conversation is not yours." : "That conversation has an end user, so pass endUser.",
    );
  }

  /** For a page's `getToken`. An app that gives its conversations no `endUser` must check whose this one is. */
  async createToken(
    conversationId: string,
    options: Omit<RouteArguments<"createConversationToken">, "conversationId"> & ForEndUser = {},
  ): Promise<RouteReply<"createConversationToken">> {
    await this.openConversation(conversationId, options);
    const { access, expiresIn } = options;
    return this.api.call("createConversationToken", { conversationId, access, expiresIn });
  }

  /** One page of an end user's conversations, most recently active first. Those with no message are left out. */
  async listConversations(
    endUser: string,
    query: Omit<RouteArguments<"listConversations">, "endUser"> = {},
  ): Promise<RouteReply<"listConversations">> {
    return this.api.call("listConversations", {
      used: "true",
      ...query,
      endUser: validate(EndUser, endUser, "endUser"),
    });
  }

  /** All of them, oldest first. */
  readMessages(conversationId: string): Promise<Message[]> {
    return readAllMessages(this.api, conversationId);
  }

  /** Brings in history that the app already has. It can be run again, and then adds only what is missing. */
  async importConversation(history: History & ForEndUser): Promise<ImportResult> {
    return importHistory(this.api, await this.openConversation(history.id, history), history);
  }

  /** It must be ended. */
  startTurn(conversationId: string, options?: TurnOptions): TurnWriter {
    return new TurnWriter(this.api, this.#platform, conversationId, options);
  }
}
