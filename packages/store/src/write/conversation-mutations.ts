// Changes to a conversation's own row, as opposed to its messages and turns.
import { type Conversation, type MemberAccess, RejoinError, type RouteInput } from "@rejoin/protocol";
import type { Access } from "../read/conversations.ts";
import { toConversation } from "../records.ts";
import type { ConversationRow } from "../schema.ts";
import type { Mutation } from "./mutation.ts";

export type ConversationUpdate = Omit<RouteInput<"updateConversation">, "conversationId" | "trashed">;

export function updating(access: Access, { options, ...fields }: ConversationUpdate): Mutation<Conversation> {
  return {
    ...access,
    // Archiving takes it out of everyone's list, and an app lets in whoever is its end user.
    level: fields.archived === undefined && fields.endUser === undefined ? "write" : "own",
    needs: {},
    apply(changeset) {
      if (options) changeset.chooseOptions(options);
      changeset.putConversation({ ...fields, ...(fields.title !== undefined && { renamed: fields.title !== "" }) });
      return toConversation(changeset.conversation);
    },
  };
}

/** `assertDue` is asked under the lock, and can refuse. */
export function deleting(access: Access, assertDue?: (conversation: ConversationRow) => void): Mutation<void> {
  return {
    ...access,
    level: "own",
    evenInTrash: true,
    needs: {},
    apply(changeset) {
      assertDue?.(changeset.conversation);
      changeset.deleteConversation();
    },
  };
}

/** A level of null takes the conversation back from the user. */
export function sharing(access: Access, userId: string, level: MemberAccess | null): Mutation<void> {
  return {
    ...access,
    level: "own",
    needs: {},
    apply(changeset) {
      if (userId === changeset.conversation.ownerId)
        throw new RejoinError("conflict", "That is the conversation's owner.");
      const { [userId]: _old, ...others } = changeset.conversation.members;
      changeset.putConversation({ members: level ? { ...others, [userId]: level } : others });
    },
  };
}

/** A conversation and its forks are a family, which takes its id from the first of them to be forked. */
export function foundingFamily(access: Access): Mutation<void> {
  return {
    ...access,
    level: "own",
    needs: {},
    apply(changeset) {
      if (!changeset.conversation.familyId) changeset.putConversation({ familyId: access.conversationId });
    },
  };
}
