import { Readable } from "node:stream";
import { exportRoute, validate } from "@rejoin/protocol";
import contentDisposition from "content-disposition";
import { exportConversation } from "../export/export.ts";
import type { Call } from "./handler.ts";

const MEDIA_TYPES = { md: "text/markdown; charset=utf-8", json: "application/json" };
const MAX_NAME_LENGTH = 60;

/** Apart from the other routes, because its reply is a file. */
export async function sendExport(input: unknown, { store, userId, http }: Call): Promise<Response> {
  const { conversationId, format } = validate(exportRoute.input, input);
  const access = { conversationId, userId };
  const conversation = await store.getConversation(access);
  const words = conversation.title.slice(0, MAX_NAME_LENGTH).match(/[\p{L}\p{N}]+/gu) ?? ["conversation"];
  const body = Readable.from(exportConversation(store, access, conversation, format), { objectMode: false });
  return http.body(Readable.toWeb(body) as ReadableStream, 200, {
    "Content-Type": MEDIA_TYPES[format],
    "Content-Disposition": contentDisposition(`${words.join("-")}.${format}`),
  });
}
