import { RejoinBackend } from "@rejoin/ai-sdk";

const { REJOIN_URL = "http://127.0.0.1:4280", REJOIN_TOKEN } = process.env;

export const rejoin = new RejoinBackend({ url: REJOIN_URL, token: REJOIN_TOKEN });

/** Where a browser finds Rejoin, which may not be where this server does. */
export const rejoinPublicUrl = process.env.REJOIN_PUBLIC_URL ?? REJOIN_URL;
