import type * as z from "zod";
import { accountRoutes } from "./accounts.ts";
import { agentRoutes } from "./agents.ts";
import { attentionRoutes } from "./attention.ts";
import { codingAgentRoutes } from "./coding-agents.ts";
import { conversationRoutes } from "./conversations.ts";
import { fileChangeRoutes } from "./file-changes.ts";
import { forkRoutes } from "./forks.ts";
import { hostRoutes } from "./hosts.ts";
import { importRoutes } from "./imports.ts";
import { operationRoutes } from "./operations.ts";
import { paneRoutes } from "./panes.ts";
import { pluginRoutes } from "./plugins.ts";
import { quotaRoutes } from "./quotas.ts";
import { repairRoutes } from "./repairs.ts";
import { resumeRoutes } from "./resume.ts";
import { searchRoutes } from "./search.ts";
import { transcriptRoutes } from "./transcripts.ts";
import { trashRoutes } from "./trash.ts";

export { Credential, SecretState, User } from "./accounts.ts";
export {
  AgentSummary,
  EndpointDetails,
  EndpointSummary,
  endpointName,
  isCodingAgent,
  ModelEndpoint,
  ModelSettings,
} from "./agents.ts";
export { attachmentPath, downloadRoute, uploadRoute } from "./attachments.ts";
export { Activity, type PushNotice, PushTarget, Work } from "./attention.ts";
export { backupRoute } from "./backup.ts";
export { CodingAgent, CustomAgent, Obstacle, Probe, SessionStatus, SessionView } from "./coding-agents.ts";
export { ListedConversation } from "./conversations.ts";
export { ExportFormat, exportPath, exportRoute } from "./export.ts";
export { ChangedFile, ChangeList, FileRestore, RestorePreview } from "./file-changes.ts";
export { HOST_AWAY, Host } from "./hosts.ts";
export { LinkReply, LinkRequest, linkRoutes, takeBatch } from "./links.ts";
export { Finding, KeptArchive, metricsRoute, openApiRoute } from "./operations.ts";
export { Denylist, PaneTarget, TreeEntry } from "./panes.ts";
export { MAX_PICTURE_SIDE, type PictureRequest, picturePath, pictureRoute } from "./pictures.ts";
export { Repair } from "./repairs.ts";
export { Preferences, ResumeDecision } from "./resume.ts";
export { API_PREFIX, type Route } from "./route.ts";
export { Hit } from "./search.ts";
export { RestoredFile, Transcript } from "./transcripts.ts";

export const SNAPSHOT_HEADER = "Rejoin-Snapshot";

/** The JSON routes below `API_PREFIX`. The server's handlers and the client's calls are both typed from this table. */
export const routes = {
  ...accountRoutes,
  ...quotaRoutes,
  ...conversationRoutes,
  ...trashRoutes,
  ...forkRoutes,
  ...attentionRoutes,
  ...agentRoutes,
  ...codingAgentRoutes,
  ...fileChangeRoutes,
  ...pluginRoutes,
  ...importRoutes,
  ...transcriptRoutes,
  ...repairRoutes,
  ...searchRoutes,
  ...resumeRoutes,
  ...paneRoutes,
  ...hostRoutes,
  ...operationRoutes,
};

export type RouteName = keyof typeof routes;
/** What a caller sends. */
export type RouteArguments<Name extends RouteName> = z.input<(typeof routes)[Name]["input"]>;
/** What a handler receives. */
export type RouteInput<Name extends RouteName> = z.output<(typeof routes)[Name]["input"]>;
export type RouteReply<Name extends RouteName> = z.output<(typeof routes)[Name]["reply"]>;
