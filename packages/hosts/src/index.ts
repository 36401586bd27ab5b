export { Hosts } from "./hosts.ts";
export type { HostPeer } from "./links/host-link.ts";
export { toPane, toTreeEntry } from "./panes/pane-rules.ts";
