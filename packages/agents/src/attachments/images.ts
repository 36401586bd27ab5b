import { MAX_IMAGE_BYTES, MAX_IMAGE_SIDE } from "@rejoin/protocol";
import { GIF } from "image-size/types/gif";
import { JPG } from "image-size/types/jpg";
import { PNG } from "image-size/types/png";
import { WEBP } from "image-size/types/webp";

const FORMATS = { "image/png": PNG, "image/jpeg": JPG, "image/gif": GIF, "image/webp": WEBP };

/** The media type of an image that providers take, or null. They refuse one that is mislabelled, so the bytes decide. */
export function sendableTypeOf(bytes: Buffer): string | null {
  if (bytes.length > MAX_IMAGE_BYTES) return null;
  try {
    for (const [mediaType, format] of Object.entries(FORMATS)) {
      if (!format.validate(bytes)) continue;
      const { width, height } = format.calculate(bytes);
      return Math.min(width, height) > 0 && Math.max(width, height) <= MAX_IMAGE_SIDE ? mediaType : null;
    }
  } catch {
    // Its header is damaged.
  }
  return null;
}
