import * as z from "zod";
import { Id } from "../records.ts";
import { API_PREFIX } from "./route.ts";

export const ExportFormat = z.enum(["md", "json"]);
export type ExportFormat = z.infer<typeof ExportFormat>;

/** Not in the table of routes, because its reply is a file. */
export const exportRoute = {
  method: "GET",
  path: "/conversations/:conversationId/export",
  input: z.object({ conversationId: Id, format: ExportFormat.default("md") }),
} as const;

export function exportPath(conversationId: string, format: ExportFormat): string {
  return `${API_PREFIX}${exportRoute.path.replace(":conversationId", conversationId)}?format=${format}`;
}
