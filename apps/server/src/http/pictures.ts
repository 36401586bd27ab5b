import {
  assertInScope,
  isImageType,
  MAX_IMAGE_SIDE,
  pictureRoute,
  RejoinError,
  typedContent,
  validate,
} from "@rejoin/protocol";
import pLimit from "p-limit";
import type { output } from "zod";
import type { Call } from "./handler.ts";

type Wanted = output<typeof pictureRoute.input>;
type Picture = { bytes: Buffer; mediaType: string };

/** Each holds a whole image, so the others wait before they read theirs. */
const queue = pLimit(2);
const DECODERS = ["Png", "Jpeg", "Nsgif", "Webp"].map((format) => `VipsForeignLoad${format}Buffer`);

export async function sendPicture(call: Call): Promise<Response> {
  const { req } = call.http;
  assertInScope(call.scope, pictureRoute.tokenAccess, req.param("conversationId"));
  const wanted = validate(pictureRoute.input, { ...req.query(), ...req.param() });
  const picture = await queue(async () => {
    // A reader who scrolls quickly asks for many, and waits for few.
    if (req.raw.signal.aborted) return null;
    const whole = await read(wanted, call);
    return wanted.width || wanted.height ? scale(whole, wanted) : whole;
  });
  if (!picture) return call.http.body(null, 204);
  return call.http.body(new Uint8Array(picture.bytes), 200, {
    "Content-Type": picture.mediaType,
    "Content-Security-Policy": "sandbox; default-src 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
  });
}

async function read({ conversationId, of, id }: Wanted, { store, userId }: Call): Promise<Picture> {
  const access = { conversationId, userId };
  if (of === "message") {
    const content = typedContent(await store.getMessage(access, id));
    if (content?.kind === "image") return { ...content.data, bytes: Buffer.from(content.data.base64, "base64") };
  } else {
    const { mediaType } = await store.attachments.get(access, id);
    const parts: Buffer[] = [];
    if (isImageType(mediaType)) {
      for await (const part of store.attachments.read(access, id)) parts.push(Buffer.from(part, "base64"));
      return { mediaType, bytes: Buffer.concat(parts) };
    }
  }
  throw new RejoinError("not_found", `The ${of} "${id}" is not an image.`);
}

/** Of an animation it gives the first frame. */
async function scale({ bytes }: Picture, { width, height, fit }: Wanted): Promise<Picture> {
  const { default: sharp } = await import("sharp");
  sharp.cache(false);
  // It goes by the bytes and not by their label, and must not be made to draw an SVG.
  sharp.block({ operation: ["VipsForeignLoad"] });
  sharp.unblock({ operation: DECODERS });
  try {
    const image = sharp(bytes, { limitInputPixels: MAX_IMAGE_SIDE ** 2, autoOrient: true, failOn: "none" });
    const scaled = await image.resize({ width, height, fit, withoutEnlargement: true }).webp({ effort: 2 }).toBuffer();
    return { bytes: scaled, mediaType: "image/webp" };
  } catch (cause) {
    throw new RejoinError("conflict", `The image cannot be scaled: ${(cause as Error).message}`);
  }
}
