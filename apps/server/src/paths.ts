import { fileURLToPath } from "node:url";

// Right both from here and from the bundle in ../dist.
export const PAGES_FOLDER = fileURLToPath(new URL("../../web/out", import.meta.url));
