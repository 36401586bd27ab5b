// These are not in the table of routes, because they answer with an image's bytes.
import * as z from "zod";
import { Id } from "../records.ts";
import { API_PREFIX, QueryNumber } from "./route.ts";

export const MAX_PICTURE_SIDE = 2048;
const Side = QueryNumber.pipe(z.number().min(1).max(MAX_PICTURE_SIDE));

/** An `image` message's or an attachment's. Given a size, it is scaled down to go `inside` that, or to `cover` it. */
export const pictureRoute = {
  method: "GET",
  path: "/conversations/:conversationId/pictures/:of/:id",
  tokenAccess: "read",
  input: z.object({
    conversationId: Id,
    of: z.enum(["message", "attachment"]),
    id: Id,
    width: Side.optional(),
    height: Side.optional(),
    fit: z.enum(["inside", "cover"]).default("inside"),
  }),
} as const;
export type PictureRequest = z.input<typeof pictureRoute.input>;

export function picturePath({ conversationId, of, id, ...size }: PictureRequest): string {
  const query = Object.entries(size).map(([name, value]) => `${name}=${value}`);
  return `${API_PREFIX}/conversations/${conversationId}/pictures/${of}/${id}${query.length > 0 ? "?" : ""}${query.join("&")}`;
}
