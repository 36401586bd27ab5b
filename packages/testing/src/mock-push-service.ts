import { createDecipheriv, createECDH, createPublicKey, type ECDH, hkdfSync, randomBytes, verify } from "node:crypto";
import { createServer, type IncomingHttpHeaders } from "node:http";
import { buffer } from "node:stream/consumers";
import type { PushNotice, PushTarget } from "@rejoin/protocol";
import { Inbox } from "./inbox.ts";
import { listenOnLoopback } from "./scratch.ts";

const MAX_PUSH_BYTES = 4096;

export interface Push {
  endpoint: string;
  headers: IncomingHttpHeaders;
  notice: PushNotice;
}

interface Device {
  key: ECDH;
  auth: Buffer;
  serverKey: string;
}

/** A push service on loopback, and the browsers behind it. It checks RFC 8292 and decrypts RFC 8291 by itself. */
export class MockPushService {
  url = "";
  readonly pushes = new Inbox<Push>();
  /** The statuses that the next requests get, in place of being accepted. */
  readonly refusals: number[] = [];
  readonly #devices = new Map<string, Device>();
  readonly #http = createServer(async (request, response) => {
    const body = await buffer(request);
    response.writeHead(this.refusals.shift() ?? this.#accept(this.url + request.url, request.headers, body)).end();
  });

  static async start(): Promise<MockPushService> {
    const service = new MockPushService();
    service.url = `http://127.0.0.1:${await listenOnLoopback(service.#http)}`;
    return service;
  }

  /** As a browser does. Only the holder of that key can then push to it. */
  subscribe(serverKey: string): PushTarget {
    const device = { key: createECDH("prime256v1"), auth: randomBytes(16), serverKey };
    const endpoint = `${this.url}/${randomBytes(8).toString("hex")}`;
    this.#devices.set(endpoint, device);
    return {
      endpoint,
      keys: { p256dh: device.key.generateKeys("base64url"), auth: device.auth.toString("base64url") },
    };
  }

  close(): void {
    this.#http.close().closeAllConnections();
  }

  #accept(endpoint: string, headers: IncomingHttpHeaders, body: Buffer): number {
    const device = this.#devices.get(endpoint);
    if (!device) return 404;
    if (!headers.ttl || headers["content-encoding"] !== "aes128gcm") return 400;
    if (!isSigned(headers.authorization ?? "", device.serverKey, this.url)) return 403;
    if (body.length > MAX_PUSH_BYTES) return 413;
    this.pushes.push({ endpoint, headers, notice: JSON.parse(decrypt(body, device)) });
    return 201;
  }
}

function isSigned(authorization: string, serverKey: string, audience: string): boolean {
  const [, header, claims = "", signature = "", named] =
    /^vapid t=(.+)\.(.+)\.(.+), ?k=(.+)$/.exec(authorization) ?? [];
  if (named !== serverKey) return false;
  const point = Buffer.from(serverKey, "base64url");
  const [x, y] = [1, 33].map((start) => point.subarray(start, start + 32).toString("base64url"));
  const key = createPublicKey({ format: "jwk", key: { kty: "EC", crv: "P-256", x, y } });
  const signed = Buffer.from(`${header}.${claims}`);
  const { aud, exp, sub } = JSON.parse(Buffer.from(claims, "base64url").toString());
  const isMeant = aud === audience && exp * 1000 > Date.now() && /^(https|mailto):/.test(sub);
  return isMeant && verify("sha256", signed, { key, dsaEncoding: "ieee-p1363" }, Buffer.from(signature, "base64url"));
}

/** One record: a salt of 16 bytes, a size of 4, the sender's key after its length, the text, and a tag of 16. */
function decrypt(body: Buffer, { key, auth }: Device): string {
  const [salt, senderKey, sealed] = [body.subarray(0, 16), body.subarray(21, 86), body.subarray(86)];
  const keyInfo = Buffer.concat([Buffer.from("WebPush: info\0"), key.getPublicKey(), senderKey]);
  const secret = Buffer.from(hkdfSync("sha256", key.computeSecret(senderKey), auth, keyInfo, 32));
  const derive = (name: string, bytes: number): Buffer =>
    Buffer.from(hkdfSync("sha256", secret, salt, `Content-Encoding: ${name}\0`, bytes));
  const cipher = createDecipheriv("aes-128-gcm", derive("aes128gcm", 16), derive("nonce", 12));
  cipher.setAuthTag(sealed.subarray(-16));
  const padded = Buffer.concat([cipher.update(sealed.subarray(0, -16)), cipher.final()]);
  return padded.subarray(0, padded.lastIndexOf(2)).toString();
}
