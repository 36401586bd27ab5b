import { fileURLToPath } from "node:url";

// Right both from here and from the bundle in ../dist.
export const PAGES_FOLDER = fileURLToPath(new URL("../../web/out", import.meta.url));
export const PANELS_FOLDER = fileURLToPath(new URL("../../../packages/panels/dist", import.meta.url));
