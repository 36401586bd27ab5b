import { fileURLToPath } from "node:url";

// Right both from here and from the server's bundle, which is as deep below the project's root.
export const SDK_FOLDER = fileURLToPath(new URL("../../../packages/plugin-sdk", import.meta.url));
