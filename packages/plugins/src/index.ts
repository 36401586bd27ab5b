export { bundleFiles, bundlePlugin } from "./bundle.ts";
export { readManifest } from "./manifest.ts";
export { createStarter } from "./starter.ts";
