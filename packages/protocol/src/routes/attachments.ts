// These are not in the table of routes, because they carry a file's raw bytes.
import * as z from "zod";
import { Attachment } from "../attachments.ts";
import { MAX_FILE_NAME_LENGTH } from "../limits.ts";
import { Id } from "../records.ts";
import { API_PREFIX, type Route } from "./route.ts";

const path = "/conversations/:conversationId/attachments/:attachmentId";
const OfAttachment = z.object({ conversationId: Id, attachmentId: Id });

/** The body is the file, so `name` is in the query. */
export const uploadRoute = {
  method: "PUT",
  path,
  tokenAccess: "write",
  input: OfAttachment.extend({ name: z.string().min(1).max(MAX_FILE_NAME_LENGTH).default("file") }),
  reply: z.object({ attachment: Attachment }),
} as const satisfies Route;

export const downloadRoute = { method: "GET", path, tokenAccess: "read", input: OfAttachment } as const;

export function attachmentPath(conversationId: string, attachmentId: string): string {
  return API_PREFIX + path.replace(":conversationId", conversationId).replace(":attachmentId", attachmentId);
}
