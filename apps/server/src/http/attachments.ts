// Apart from the other routes, because they carry a file's raw bytes.
import type { Hold } from "@rejoin/gateway";
import {
  assertInScope,
  downloadRoute,
  formatSize,
  isImageType,
  MAX_ATTACHMENT_BYTES,
  MediaType,
  RejoinError,
  uploadRoute,
  validate,
} from "@rejoin/protocol";
import contentDisposition from "content-disposition";
import type { Call } from "./handler.ts";
import { readBody } from "./read-body.ts";
import { streamedBody } from "./streamed-body.ts";

/** The page's own policy trusts scripts and styles from this origin, so none is served as one. */
const LOADABLE_TYPE = /script|^text\/css$|wasm/;

export async function receiveAttachment({ store, userId, scope, clock, http }: Call, hold: Hold): Promise<Response> {
  const { req } = http;
  assertInScope(scope, uploadRoute.tokenAccess, req.param("conversationId"));
  const { conversationId, attachmentId: id, name } = validate(uploadRoute.input, { ...req.query(), ...req.param() });
  const [essence = ""] = (req.header("Content-Type") || "application/octet-stream").split(";");
  const mediaType = validate(MediaType, essence.trim().toLowerCase(), "Content-Type");
  const access = { conversationId, userId };
  await store.attachments.assertMayAdd(access);

  const tooLarge = (): RejoinError =>
    new RejoinError("too_large", `"${name}" is over the limit of ${formatSize(MAX_ATTACHMENT_BYTES)}.`);
  const bytes = await readBody(http.env.incoming, { maxBytes: MAX_ATTACHMENT_BYTES, tooLarge, clock, hold });
  const attachment = await store.attachments.add(access, { id, name, mediaType }, bytes);
  return http.json({ attachment });
}

export async function sendAttachment(call: Call): Promise<Response> {
  const { store, userId, scope, http } = call;
  assertInScope(scope, downloadRoute.tokenAccess, http.req.param("conversationId"));
  const { conversationId, attachmentId } = validate(downloadRoute.input, http.req.param());
  const access = { conversationId, userId };
  const { name, mediaType, size } = await store.attachments.get(access, attachmentId);
  async function* parts(): AsyncGenerator<Buffer> {
    for await (const part of store.attachments.read(access, attachmentId)) yield Buffer.from(part, "base64");
  }
  const fileName = name.toWellFormed().replace(/[\p{Cc}\p{Bidi_Control}/\\]/gu, "_");
  const headers = {
    "Content-Type": LOADABLE_TYPE.test(mediaType) ? "text/plain" : mediaType,
    "Content-Length": `${size}`,
    "Content-Disposition": contentDisposition(fileName, { type: isImageType(mediaType) ? "inline" : "attachment" }),
    // A browser that shows it all the same runs nothing in it, and gives it no origin.
    "Content-Security-Policy": "sandbox; default-src 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
  };
  if (http.req.method === "HEAD") return http.body(null, 200, headers);
  return http.body(streamedBody(parts(), call), 200, headers);
}
