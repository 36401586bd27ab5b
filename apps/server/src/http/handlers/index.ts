import { diagnose } from "../../diagnosis.ts";
import type { Handlers } from "../handler.ts";
import { accountHandlers } from "./accounts.ts";
import { agentHandlers } from "./agents.ts";
import { attentionHandlers } from "./attention.ts";
import { codingAgentHandlers } from "./coding-agents.ts";
import { conversationHandlers } from "./conversations.ts";
import { fileChangeHandlers } from "./file-changes.ts";
import { forkHandlers } from "./forks.ts";
import { hostHandlers } from "./hosts.ts";
import { paneHandlers } from "./panes.ts";
import { pluginHandlers } from "./plugins.ts";
import { quotaHandlers } from "./quotas.ts";
import { readHandlers } from "./reads.ts";
import { repairHandlers } from "./repairs.ts";
import { transcriptHandlers } from "./transcripts.ts";
import { trashHandlers } from "./trash.ts";
import { turnHandlers } from "./turns.ts";

/** A handler for each route in the protocol's table. */
export const handlers: Handlers = {
  ...accountHandlers,
  ...quotaHandlers,
  ...pluginHandlers,
  ...conversationHandlers,
  ...trashHandlers,
  ...readHandlers,
  ...attentionHandlers,
  ...turnHandlers,
  ...forkHandlers,
  ...agentHandlers,
  ...codingAgentHandlers,
  ...fileChangeHandlers,
  ...transcriptHandlers,
  ...repairHandlers,
  ...paneHandlers,
  ...hostHandlers,
  listArchives: async (_, { archiver }) => ({ automatic: archiver?.status ?? null }),
  diagnose: async (_, call) => ({ checks: await diagnose(call) }),
};
