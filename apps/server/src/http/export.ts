import { exportRoute, validate } from "@rejoin/protocol";
import contentDisposition from "content-disposition";
import { exportConversation } from "../export/export.ts";
import type { Call } from "./handler.ts";
import { streamedBody } from "./streamed-body.ts";

const MEDIA_TYPES = { md: "text/markdown; charset=utf-8", json: "application/json" };
const MAX_NAME_LENGTH = 60;

/** Apart from the other routes, because its reply is a file. */
export async function sendExport(input: unknown, call: Call): Promise<Response> {
  const { store, userId, http } = call;
  const { conversationId, format } = validate(exportRoute.input, input);
  const access = { conversationId, userId };
  const conversation = await store.getConversation(access);
  const words = conversation.title.slice(0, MAX_NAME_LENGTH).match(/[\p{L}\p{N}]+/gu) ?? ["conversation"];
  return http.body(streamedBody(exportConversation(store, access, conversation, format), call), 200, {
    "Content-Type": MEDIA_TYPES[format],
    "Content-Disposition": contentDisposition(`${words.join("-")}.${format}`),
  });
}
