export { Backups } from "./backups.ts";
export { Imports } from "./imports.ts";
export { Projects } from "./projects.ts";
