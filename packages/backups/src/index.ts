export { Backups } from "./backups.ts";
export { Importers } from "./importers.ts";
