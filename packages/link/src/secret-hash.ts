import { createHash } from "node:crypto";

/** What is stored in a secret's place. Secrets are long and random, so a quick hash is enough. */
export const hashOfSecret = (secret: string): string => createHash("sha256").update(secret).digest("base64url");
