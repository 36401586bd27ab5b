export { Backups } from "./backups.ts";
export { deleteFamily } from "./delete-family.ts";
export { Imports } from "./imports.ts";
export { Projects } from "./projects.ts";
