import { promisify } from "node:util";
import { gzip } from "node:zlib";
import type { Context } from "hono";
import { accepts } from "hono/accepts";

/** A shorter reply fits in one packet anyway. */
const MIN_LENGTH = 1024;

/** Hono's own middleware would make a stream of every reply, which takes longer than most reads do. */
export async function compressedJson(http: Context, reply: object): Promise<Response> {
  const text = JSON.stringify(reply);
  const headers = { "Content-Type": "application/json", Vary: "Accept-Encoding" };
  const encoding = accepts(http, { header: "Accept-Encoding", supports: ["gzip"], default: "identity" });
  if (text.length < MIN_LENGTH || encoding !== "gzip") return http.body(text, 200, headers);
  return http.body(new Uint8Array(await promisify(gzip)(text)), 200, { ...headers, "Content-Encoding": "gzip" });
}
