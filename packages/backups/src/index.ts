export { Backups } from "./backups.ts";
export { Imports } from "./imports.ts";
