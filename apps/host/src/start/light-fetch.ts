import { once } from "node:events";
import http from "node:http";
import https from "node:https";

interface Init {
  method: string;
  headers: Record<string, string>;
  body?: string;
  signal: AbortSignal;
}

/** As much of `fetch` as an `Api` uses. Node's own would keep its parser in memory for as long as the host runs. */
export const lightFetch = (async (url: URL, { body, ...options }: Init) => {
  const request = (url.protocol === "https:" ? https : http).request(url, { ...options, agent: false });
  // One that comes after the reply has begun fails the reading of its body.
  request.on("error", () => {});
  const [response] = await once(request.end(body), "response");
  const chunks = response[Symbol.asyncIterator]();
  return { status: response.statusCode, body: { getReader: () => ({ read: () => chunks.next() }) } };
}) as unknown as typeof fetch;
