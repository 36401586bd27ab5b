import { Readable } from "node:stream";
import { exportRoute, RejoinError, validate } from "@rejoin/protocol";
import contentDisposition from "content-disposition";
import { exportConversation } from "../export/export.ts";
import type { Call } from "./handler.ts";

const MEDIA_TYPES = { md: "text/markdown; charset=utf-8", json: "application/json" };
const MAX_NAME_LENGTH = 60;

/** Apart from the other routes, because its reply is a file. */
export async function sendExport(input: unknown, { store, userId, http, onError }: Call): Promise<Response> {
  const { conversationId, format } = validate(exportRoute.input, input);
  const access = { conversationId, userId };
  const conversation = await store.getConversation(access);
  const words = conversation.title.slice(0, MAX_NAME_LENGTH).match(/[\p{L}\p{N}]+/gu) ?? ["conversation"];
  async function* document(): AsyncGenerator<string> {
    try {
      yield* exportConversation(store, access, conversation, format);
    } catch (error) {
      // It is too late for a status, and a download that simply ended would look whole.
      http.env.outgoing.destroy();
      if (RejoinError.from(error).code !== "not_found") onError(error);
    }
  }
  const body = Readable.from(document(), { objectMode: false });
  return http.body(Readable.toWeb(body) as ReadableStream, 200, {
    "Content-Type": MEDIA_TYPES[format],
    "Content-Disposition": contentDisposition(`${words.join("-")}.${format}`),
  });
}
