// What the processes of a server and a host share on one machine: files in the data folder, signals and the form of a log.
export * from "./folder/host-keys.ts";
export * from "./folder/host-presence.ts";
export * from "./folder/server-address.ts";
export * from "./process/child-environment.ts";
export * from "./process/host-launch.ts";
export * from "./process/host-settings.ts";
export * from "./process/log.ts";
export * from "./process/named-server.ts";
export * from "./process/printable.ts";
export * from "./process/quit-signals.ts";
export * from "./process/service-settings.ts";
export * from "./secret-hash.ts";
